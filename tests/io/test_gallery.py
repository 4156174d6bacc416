import os
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from cloud2curve.formats.views import PALETTE

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")


def test_the_preview_shows_the_input_beside_coloured_strokes(here, lines, c2c):
    lines(here / "a.png", 3)
    c2c("a.png", "--preview", "look.png")
    left, right = np.array_split(np.asarray(Image.open("look.png")), 2, axis=1)
    assert left.max(axis=2).min() < 30
    shown = [bool((right == list(bytes.fromhex(colour[1:]))).all(axis=2).any()) for colour in PALETTE[:4]]
    assert shown == [True, True, True, False]


def test_a_stranger_s_file_is_not_replaced_by_a_report(here, lines, c2c):
    lines(here / "a.png")
    (here / "index.html").write_text("mine")
    c2c("a.png", "--report", "index.html", status=1)
    assert (here / "index.html").read_text() == "mine"


@pytest.mark.skipif(BROWSER is None and "CI" not in os.environ, reason="needs Chromium on the PATH")
def test_the_report_in_a_browser(here, lines, rows, c2c):
    name = "<img src=x onerror=alert(1)> & $x.png"
    lines(here / "in" / name, 3)
    (here / "in/rows.ndjson").write_bytes(rows(1)[0] + b"\n<b>bad")
    c2c("in", "-o", "out", "--report", "report.html", status=1)

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=BROWSER or "chromium").new_page()
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto((here / "report.html").as_uri())

        counts = dict(zip(*(page.locator(f"#counts {tag}").all_inner_texts() for tag in ("dt", "dd")), strict=True))
        assert (counts["drawings"], counts["strokes"], counts["failed"]) == ("2", "5", "1")
        assert "rows.ndjson, line 2" in page.inner_text("#failures")
        assert page.locator(".card b").first.inner_text().endswith(name) and page.locator("img").count() == 0

        page.locator(".card").first.click()
        stroke = page.locator("#stage .result path").first
        before = stroke.bounding_box()["width"]
        page.locator("#stage").hover()
        page.mouse.wheel(0, -400)
        page.wait_for_function("document.querySelector('#stage svg').viewBox.baseVal.width < 60")
        assert stroke.bounding_box()["width"] > 2 * before
        assert page.get_attribute("#stage .joins", "d").count("M") >= 6 and page.is_visible("#stage .joins")
        page.uncheck("#show-points")
        assert not page.is_visible("#stage .joins")
        assert not errors and [url for url in requests if not url.startswith("data:")] == [page.url]
