import codecs
import gzip
import json
import os
import struct
import tracemalloc

import numpy as np
import pytest
import shapely
import svgelements
from hypothesis import given
from hypothesis import strategies as st

from cloud2curve import InputError, Sketch, read_sketches, vectorize, vectorize_files
from cloud2curve.formats.rows import Row
from cloud2curve.formats.sketches import parse_row


def strokes_of(path):
    return [[line.tolist() for line in sketch.strokes] for sketch in read_sketches(path)]


def polylines_in(svg):
    """Each path in user units, read by another library."""
    lines = []
    for data in svg.split(' d="')[1:]:
        first, *segments = svgelements.Path(data.split('"')[0])
        lines.append(np.vstack([tuple(first.end), *(segment.npoint(np.linspace(0, 1, 200)) for segment in segments)]))
    return lines


SAVED_AS = {
    "bom": lambda lines: codecs.BOM_UTF8 + b"\n".join(lines),
    "crlf": lambda lines: b"\r\n".join(lines) + b"\r\n",
    "empty rows": lambda lines: b"\n \n" + b"\n\n\t\n".join(lines) + b"\n\n",
    "gzip": lambda lines: gzip.compress(codecs.BOM_UTF8 + b"\n".join(lines)),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_ndjson_reads_alike_however_it_was_saved(way, here, rows):
    (here / "clean.ndjson").write_bytes(b"\n".join(rows(3)) + b"\n")
    (here / "other.ndjson").write_bytes(SAVED_AS[way](rows(3)))
    assert strokes_of("other.ndjson") == strokes_of("clean.ndjson")
    assert [sketch.fields for sketch in read_sketches("other.ndjson")][2] == {"word": "café", "key_id": 2}


def test_quick_draw_bin(here):
    record = struct.pack("<Q2sbIH", 42, b"NZ", 1, 9, 2) + b"\2\0\1\xff\3\4" + b"\1\0\7\x08"
    (here / "a.bin").write_bytes(2 * record + record[:-1])
    sketches = read_sketches("a.bin")
    assert [line.tolist() for line in next(sketches).strokes] == [[[1, 3], [255, 4]], [[7, 8]]]
    assert next(sketches).fields == {"key_id": "42", "countrycode": "NZ", "recognized": True, "timestamp": 9}
    with pytest.raises(InputError, match="drawing 3: truncated"):
        next(sketches)


def test_sketch_rnn_npz(here):
    drawings = np.empty(2, object)
    drawings[:] = [np.array([[1, 2, 0], [3, 0, 1], [0, 5, 1]], np.int16), np.array([[4, 4, 1]], np.int16)]
    np.savez_compressed("a.npz", train=drawings)
    assert strokes_of("a.npz") == [[[[1, 2], [4, 2]], [[4, 7]]], [[[4, 4]]]]


def test_an_npz_runs_no_code(here):
    class Folder:
        def __reduce__(self):
            return os.mkdir, ("made",)

    np.savez("a.npz", train=np.array([Folder()], object))
    with pytest.raises(InputError, match="only arrays are loaded"):
        strokes_of("a.npz")
    assert not (here / "made").exists()


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b'{"drawing": [[[1, 2], [3', "not valid JSON"),
        (b"[1, 2]", "must be a JSON object"),
        (b'{"word": "cat"}', 'no "drawing" field'),
        (b'{"drawing": [[[1, 2], [3]]]}', "stroke 1 must be"),
        (b'{"drawing": [[[1, "x"], [3, 4]]]}', "stroke 1 must be"),
        (b'{"drawing": [[[1, null], [3, 4]]]}', "not a number"),
        (b'{"drawing": [[[1, 1e300], [3, 4]]]}', "not a number"),
    ],
)
def test_a_bad_row_is_named_and_the_rest_go_on(row, cause, here, c2c, rows):
    first, last = rows(2)
    (here / "a.ndjson").write_bytes(b"\n".join([first, b"", row, last]))
    message = c2c("a.ndjson", status=1).stderr.splitlines()[0]
    assert message.startswith("error: a.ndjson, line 3: ") and cause in message
    assert sorted(os.listdir("a")) == ["a-00000001.svg", "a-00000003.svg"]


def test_a_truncated_gzip_keeps_its_whole_rows(here, c2c, rows):
    (here / "a.ndjson.gz").write_bytes(gzip.compress(b"\n".join(rows(300)))[:-40])
    assert "truncated or damaged after line" in c2c("a.ndjson.gz", "-o", "out.ndjson", status=1).stderr
    assert 100 < len((here / "out.ndjson").read_bytes().splitlines()) < 300


JSON = st.recursive(
    st.none() | st.integers(-9, 9) | st.text(max_size=2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=1), inner, max_size=3),
)


@given(JSON)
def test_any_row_gives_a_sketch_or_an_input_error(drawing):
    try:
        sketch, _ = parse_row(Row("row", "json", json.dumps({"drawing": drawing}).encode()))
    except InputError as error:
        assert str(error).startswith("row: ")
    else:
        assert all(line.shape[1:] == (2,) and np.isfinite(line).all() for line in sketch.strokes)


POINTS = st.lists(st.tuples(st.integers(-40, 255), st.integers(0, 255)), min_size=1, max_size=12)


@given(st.lists(POINTS, min_size=1, max_size=3), st.sampled_from([0.5, 2, 8]), st.sampled_from([1e-3, 1, 50]))
def test_written_strokes_keep_order_direction_and_tolerance(strokes, tolerance, scale):
    given_lines = [scale * np.array(points, float) for points in strokes]
    drawing = vectorize(Sketch(given_lines), tolerance=tolerance * scale)
    page, limit = drawing.page, tolerance * scale * 1.001
    for true, written in zip(given_lines, polylines_in(drawing.to_svg()), strict=True):
        pair = [shapely.LineString(np.vstack([line, line[-1:]])) for line in (true, written)]
        for one, other in (pair, pair[::-1]):
            samples = shapely.line_interpolate_point(one, np.linspace(0, 1, 300), normalized=True)
            assert shapely.distance(samples, other).max() <= limit
        assert np.hypot(*(written[[0, -1]] - true[[0, -1]]).T).max() <= limit
        assert (written > (page.left, page.top)).all()
        assert (written < (page.left + page.width, page.top + page.height)).all()


def test_the_default_tolerance_follows_the_size(here, rows):
    (here / "a.ndjson").write_bytes(rows(1)[0])
    (sketch,) = read_sketches("a.ndjson")
    counts = [vectorize(Sketch([line * scale for line in sketch.strokes])).point_count for scale in (1e-3, 1, 1e3)]
    assert max(counts) - min(counts) <= 1 and max(counts) < 16


def test_a_long_file_takes_no_more_memory(here, rows):
    peaks = []
    for count in (2, 100, 1500):
        (here / "a.ndjson").write_bytes(b"\n".join(rows(count)))
        tracemalloc.start()
        assert vectorize_files("a.ndjson", "out.ndjson").drawings == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 200_000  # the input alone grows by 750,000 bytes
