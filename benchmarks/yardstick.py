"""Calling the yardstick, which shares no code with c2c: its cases, its peer and its scores."""

import importlib
import json
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path

import numpy as np

SUITES = ("clean", "bold", "pencil", "photo", "icons", "page")
UNSEEN = "lettering"
_FONTS = ("cursive", "scripts", "greeks", "cyrilc_1", "japanese", "futural", "astrology")


def module(shared: Path, name: str):
    if str(shared / "yardstick") not in sys.path:
        sys.path.append(str(shared / "yardstick"))
    return importlib.import_module(name)


def images_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.[pj][np]g"))


def make_cases(shared: Path, work: Path, seed: int, count: int, tune: bool) -> Path:
    """The six suites and the unseen kind. Cases that are already there are kept."""
    cases = work / f"cases-{seed}-{count}{'-tune' * tune}"
    make = [sys.executable, shared / "yardstick/make_cases.py", "--seed", str(seed), "--count", str(count)]
    for suite in (*SUITES, UNSEEN):
        if (cases / f"{suite}.done").exists():
            continue
        if suite == UNSEEN:
            _write_lettering(work / "fonts", count)
            subprocess.run([*make, work / "unseen", "--suite", "clean", "--svgs", work / "fonts"], check=True)
            (work / "unseen/clean").rename(cases / UNSEEN)
        else:
            subprocess.run([*make, cases, "--suite", suite, *["--tune"] * tune], check=True)
        (cases / f"{suite}.done").touch()
    return cases


def _write_lettering(folder: Path, count: int) -> None:
    """Blocks of letters in Hershey's plotter fonts, a kind of drawing that the tracer's training has none of."""
    import vpype

    rng = np.random.default_rng(0)
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        paths = ""
        for row in range(3):
            letters = "".join(rng.choice(list("abcdefghijklmnopqrstuvwxyzABCDEFGHKMRSW"), 4))
            for line in vpype.text_line(letters, _FONTS[number % len(_FONTS)], 32):
                paths += f'<path d="M{" ".join(f"{z.real:.2f},{z.imag + 40 * row:.2f}" for z in line)}"/>'
        svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="200" height="200">{paths}</svg>'
        (folder / f"{number:03}.svg").write_text(svg)


def _score_case(shared: Path, truth: Path, traced: Path) -> dict[str, float]:
    return module(shared, "score").score_case(truth, traced / f"{truth.stem}.svg")


def score(shared: Path, cases: Path, traced: Path, most: int | None = None) -> dict[str, float]:
    truths = sorted(cases.glob("*.json"))[:most]
    with ProcessPoolExecutor() as pool:
        rows = list(pool.map(_score_case, repeat(shared), truths, repeat(traced)))
    (traced / "scores.json").write_text(json.dumps(dict(zip((truth.stem for truth in truths), rows, strict=True))))
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
