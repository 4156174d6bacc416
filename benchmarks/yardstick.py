"""Calling the yardstick, which shares no code with c2c: its cases, its peer and its scores."""

import importlib
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib import metadata
from itertools import repeat
from pathlib import Path

import numpy as np

SUITES = ("clean", "bold", "pencil", "photo", "icons", "page")
UNSEEN = ("kanji", "lettering")
_FONTS = ("cursive", "scripts", "greeks", "cyrilc_1", "japanese", "futural", "astrology")
_SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="200" height="200">{}</svg>'


def module(shared: Path, name: str):
    if str(shared / "yardstick") not in sys.path:
        sys.path.append(str(shared / "yardstick"))
    return importlib.import_module(name)


def images_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.[pj][np]g"))


def make_cases(shared: Path, work: Path, seed: int, count: int, tune: bool) -> Path:
    """The six suites and the unseen kinds. Cases that are already there are kept."""
    cases = work / f"cases-{seed}-{count}{'-tune' * tune}"
    make = [sys.executable, shared / "yardstick/make_cases.py", "--seed", str(seed), "--count", str(count)]
    for suite in (*SUITES, *UNSEEN):
        if (cases / f"{suite}.done").exists():
            continue
        if suite in UNSEEN:
            svgs = work / f"{suite}-{count}"
            svgs.mkdir(parents=True, exist_ok=True)
            for number, paths in enumerate((_kanji if suite == "kanji" else _lettering)(count)):
                body = "".join(f'<path d="{path}"/>' for path in paths)
                (svgs / f"{number:03}.svg").write_text(_SVG.format(body))
            subprocess.run([*make, work / "unseen", "--suite", "clean", "--svgs", svgs], check=True)
            (work / "unseen/clean").rename(cases / suite)
        else:
            subprocess.run([*make, cases, "--suite", suite, *["--tune"] * tune], check=True)
        (cases / f"{suite}.done").touch()
    return cases


def _kanji(count: int) -> Iterator[list[str]]:
    """The strokes of characters from KanjiVG (Ulrich Apel, CC BY-SA 3.0)."""
    files = sorted(file for file in metadata.files("kanjivg") if re.fullmatch(r"[0-9a-f]{5}\.svg", file.name))
    for index in np.random.default_rng(0).permutation(len(files))[:count]:
        yield re.findall(r' d="([^"]+)"', files[index].read_text())


def _lettering(count: int) -> Iterator[list[str]]:
    """Blocks of letters in Hershey's plotter fonts."""
    import vpype

    rng = np.random.default_rng(0)
    for number in range(count):
        paths = []
        for row in range(3):
            letters = "".join(rng.choice(list("abcdefghijklmnopqrstuvwxyzABCDEFGHKMRSW"), 4))
            for line in vpype.text_line(letters, _FONTS[number % len(_FONTS)], 32):
                paths.append("M" + " ".join(f"{z.real:.2f},{z.imag + 40 * row:.2f}" for z in line))
        yield paths


def _score_case(shared: Path, truth: Path, traced: Path) -> dict[str, float]:
    return module(shared, "score").score_case(truth, traced / f"{truth.stem}.svg")


def score(shared: Path, cases: Path, traced: Path, most: int | None = None) -> dict[str, float]:
    truths = sorted(cases.glob("*.json"))[:most]
    with ProcessPoolExecutor() as pool:
        rows = list(pool.map(_score_case, repeat(shared), truths, repeat(traced)))
    (traced / "scores.json").write_text(json.dumps(dict(zip((truth.stem for truth in truths), rows, strict=True))))
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
