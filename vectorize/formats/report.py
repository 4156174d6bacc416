"""A batch as one self-contained web page."""

import base64
import html
import itertools
from collections.abc import Mapping, Sequence
from importlib import resources
from string import Template

from cloud2curve.formats.seal import BLANK_SEAL, seal
from cloud2curve.formats.svg import path_data
from cloud2curve.formats.views import FILL_GREY, PALETTE, View


def to_report(views: Sequence[tuple[str, View]], counts: Mapping[str, int], failures: Sequence[str]) -> bytes:
    """`counts` has "drawings" and "failed" among its keys, which may exceed the views and failures that are shown."""
    unshown, unlisted = counts["drawings"] - len(views), counts["failed"] - len(failures)
    lines = [*failures, f"and {unlisted:,} more"] if unlisted else failures
    page = Template(resources.files(__package__).joinpath("report.html").read_text("utf-8")).substitute(
        seal=BLANK_SEAL,
        counts="".join(f"<div><dd>{count:,}</dd><dt>{name}</dt></div>" for name, count in counts.items()),
        failures="".join(f"<li>{html.escape(line)}</li>" for line in lines),
        cards="\n".join(_card(name, view) for name, view in views),
        unshown=f"{unshown:,} more drawings are not shown." if unshown > 0 else "",
    )
    return seal(page.encode(errors="backslashreplace"))


def _card(name: str, view: View) -> str:
    drawing, page = view.drawing, view.drawing.page
    fills = "".join(
        f'<path class="fill" d="{"".join(path_data(fill.rings, page, drawing.decimals))}" fill="{FILL_GREY}"/>'
        for fill in drawing.fills
    )
    paths = zip(path_data(drawing.strokes, page, drawing.decimals), itertools.cycle(PALETTE))
    strokes = "".join(f'<path d="{path}" stroke="{colour}"/>' for path, colour in paths)
    return (
        f'<button class="card"><svg viewBox="{page.left} {page.top} {page.width} {page.height}">'
        f'<image x="{page.left}" y="{page.top}" width="{page.width}" height="{page.height}" '
        f'preserveAspectRatio="none" href="data:image/jpeg;base64,{base64.b64encode(view.jpeg).decode()}"/>'
        f'<g class="result">{fills}{strokes}</g></svg><b>{html.escape(name)}</b>'
        f"<span>{len(drawing.strokes):,} strokes · {len(drawing.fills):,} fills · {drawing.point_count:,} points</span>"
        f"<i>{html.escape('; '.join(drawing.notes))}</i></button>"
    )
