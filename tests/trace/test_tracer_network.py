"""The network: its two runtimes, its training and its evaluation."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from drawn import gap, line, page, ring, wave

from cloud2curve import InputError, Options, TrainOptions, evaluate_tracer, train_tracer, vectorize
from cloud2curve.cli import main
from cloud2curve.curves.polyline import densify
from cloud2curve.formats.checkpoint import checkpoint_path
from cloud2curve.trace import network
from cloud2curve.trace.answers import DOUBLE, SINGLE
from cloud2curve.trace.cloud import thin
from cloud2curve.trace.ink import MARGIN, find_ink
from cloud2curve.trace.places import find_places
from cloud2curve.trace.ports import read_ports
from cloud2curve.train.tracer_geometry import contours
from cloud2curve.train.tracer_truth import read_truth

TANGLE = [wave(100), wave(120), ring(150, 150, 80), line((20, 20), (280, 280))]


def ports_of(*lines):
    ink = find_ink(page(*lines), Options())
    cloud = thin(ink)
    places = find_places(cloud, ink, np.zeros(len(cloud.points), np.int64))
    return places, read_ports(cloud, ink, places)


@pytest.fixture(scope="module")
def strokes_file(tmp_path_factory):
    rng, path = np.random.default_rng(5), tmp_path_factory.mktemp("strokes") / "strokes.ndjson"
    rows = ({"drawing": [(20 * points).T.tolist() for points in contours(rng)]} for _ in range(12))
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def test_the_shipped_graph_is_the_shipped_checkpoint():
    _, ports = ports_of(*TANGLE)
    from_graph = network.load_resolver("tracer", "cpu")(ports)
    from_torch = network.load_resolver(str(checkpoint_path("tracer")), "cpu")(ports)
    for ours, theirs in zip(from_graph, from_torch, strict=True):
        assert np.allclose(ours, theirs, atol=2e-3)


def test_a_page_too_large_for_one_pass_gives_the_same_lines(monkeypatch):
    monkeypatch.setattr(network, "_MOST_ROWS", 1)
    assert gap(vectorize(page(*TANGLE)).strokes, *TANGLE) < 4


def test_truth_reads_a_crossing_as_two_links_and_four_lifts():
    cross = [line((30, 150), (270, 150)), line((150, 30), (150, 270))]
    places, ports = ports_of(*cross)
    true = read_truth([densify(points + MARGIN, 1) for points in cross], places, ports)
    port, lane, other, _ = true.lanes.T
    assert (lane == SINGLE).all() and (other < 0).sum() == 4 and len(port) == 8
    headings = ports.frames[:, 2:4]
    assert np.allclose((headings[port] * headings[other]).sum(axis=1)[other >= 0], -1, atol=0.02)


def test_truth_reads_a_line_drawn_out_and_back_as_two_lanes():
    there_and_back = line((30, 149.5), (270, 150), (30, 150.5))
    true = read_truth([densify(there_and_back + MARGIN, 1)], *ports_of(there_and_back))
    assert true.chain[:, DOUBLE].tolist() == [1, 1]
    assert (true.lanes[:, 0] == true.lanes[:, 2]).sum() == 2


def test_training_learns_and_its_checkpoint_vectorizes(strokes_file, tmp_path):
    reports = []
    last = train_tracer([strokes_file], TrainOptions(tmp_path / "mine.safetensors", steps=12), reports.append)
    assert last.validation["loss"] < 0.7 * reports[0].losses["loss"]
    assert gap(vectorize(page(wave(150)), model=tmp_path / "mine.safetensors").strokes, wave(150)) < 5


def test_too_few_drawings_are_refused(strokes_file, tmp_path):
    few = tmp_path / "few.ndjson"
    few.write_text(strokes_file.read_text().splitlines()[0])
    with pytest.raises(InputError, match="10 are needed"):
        train_tracer([few], TrainOptions(tmp_path / "mine.safetensors"))


def test_the_network_beats_the_straightest_pairs(strokes_file):
    rows = evaluate_tracer([strokes_file])["rows"]
    assert rows["model"]["stroke_error"] < rows["straightest pairs"]["stroke_error"]
    assert rows["model"]["distance"] < rows["straightest pairs"]["distance"]


def test_the_command_prints_its_figures(strokes_file):
    result = CliRunner().invoke(main, ["evaluate", "tracer", str(strokes_file), "--limit", "2", "--json"])
    assert json.loads(result.stdout)["drawings"] == 2
