import gzip
import json
import struct

import numpy as np
import pytest
from PIL import Image

from cloud2curve.curves.raster import draw_lines
from cloud2curve.formats.checkpoint import load_checkpoint
from cloud2curve.train.settings import TrainOptions
from cloud2curve.train.sketch import train_sketch
from cloud2curve.train.sketch_data import read_specimens
from cloud2curve.train.sketch_measures import mean_distance
from cloud2curve.train.sketch_settings import SketchSettings


@pytest.fixture(scope="module")
def bitmaps(shapes):
    return np.array([draw_lines([s * 28 / 256 for s in strokes], (28, 28), 2.0) for _, strokes in shapes[:24]])


def test_a_hundred_drawings_are_learnt(shapes_model):
    log = [json.loads(line) for line in shapes_model.with_name("shapes.log.ndjson").read_text().splitlines()]
    assert log[-1]["validation"]["distance"] < min(0.04, 0.7 * log[0]["validation"]["distance"])
    assert load_checkpoint(shapes_model, "sketch").config["classes"] == ["ring", "cross"]
    assert Image.open(shapes_model.with_name("shapes.samples.png")).getextrema() == (0, 255)


def test_the_papers_training_learns_and_resumes(shapes_file, tmp_path):
    def stop(report):
        if report.step == 12:
            early.append(report.losses["swd"])
            raise KeyboardInterrupt

    early, settings = [], SketchSettings(size="tiny", order="paper", loss="swd", batch=8, learning_rate=0.01)
    with pytest.raises(KeyboardInterrupt):
        train_sketch(shapes_file, TrainOptions(tmp_path / "a", steps=50), settings, on_progress=stop)
    report = train_sketch(shapes_file, TrainOptions(tmp_path / "a", steps=50, resume=True), settings)
    assert report.losses["swd"] < 0.8 * early[0]
    assert np.abs(load_checkpoint(tmp_path / "a", "sketch").tensors["model/decoder.feedback.weight"]).max() > 0


@pytest.mark.parametrize("form", ["npy", "npz", "idx", "images"])
def test_rasters_give_labelled_strokes(form, bitmaps, shapes, tmp_path):
    labels = np.arange(4, dtype=np.uint8) % 2
    if form == "npy":
        for label in 0, 1:
            np.save(tmp_path / f"{label}.npy", bitmaps[:4][labels == label].reshape(-1, 784))
    elif form == "npz":
        np.savez(tmp_path / "k-imgs.npz", bitmaps[:4])
        np.savez(tmp_path / "k-labels.npz", labels)
    elif form == "idx":
        header = struct.pack(">4I", 0x803, 4, 28, 28)
        (tmp_path / "k-images-idx3-ubyte.gz").write_bytes(gzip.compress(header + bitmaps[:4].tobytes()))
        (tmp_path / "k-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 0x801, 4) + labels.tobytes())
    else:
        for number, label in enumerate(labels):
            (tmp_path / str(label)).mkdir(exist_ok=True)
            Image.fromarray(255 - bitmaps[number]).save(tmp_path / str(label) / f"{number}.png")
    specimens = list(read_specimens(tmp_path, ["1"]))
    assert [specimen.label for specimen in specimens] == ["1", "1"]
    assert mean_distance([stroke * 28 / 256 for stroke in shapes[1][1]], specimens[0].strokes()) < 0.015


def test_fine_tuning_on_rasters_alone(run, bitmaps, shapes_model, tmp_path):
    np.save(tmp_path / "marks.npy", np.concatenate([bitmaps, 0 * bitmaps[:2]]))
    words = "--init", shapes_model, "--steps", 2, "--batch", 8, "-o", tmp_path / "a"
    assert "passed over: 2" in run("train", "sketch", tmp_path / "marks.npy", *words).stderr
    tuned = load_checkpoint(tmp_path / "a", "sketch")
    assert tuned.config["classes"] == ["marks"]
    assert tuned.record["validation"]["distance"] < 0.05


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ndjson", b"", "empty"),
        ("a.ndjson", b'{"drawing": [[[0, 9], [0, 9]]]}\n' * 3, "at least 20 drawings, and the data has 3"),
        ("a.ndjson", b'{"drawing": [[[0, 9], [0, 9]]]}\n{"drawing": 3}', "line 2"),
        ("a.ndjson", b'{"drawing": []}\n' * 30, "all 30 drawings are blank"),
        ("a.npy", b"junk", "not a readable array"),
        ("a-ubyte", b"\0\0\x08\x03\0", "not a readable array"),
        ("a.docx", b"junk", "not an ndjson"),
    ],
    ids=range(7),
)
def test_unusable_data_is_refused_before_training(run, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    result = run("train", "sketch", tmp_path / name, "-o", tmp_path / "model")
    assert result.exit_code == 1 and message in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_an_unknown_class_lists_the_known(run, shapes_file, tmp_path):
    assert "cross, ring" in run("train", "sketch", shapes_file, "--class", "cat", "-o", tmp_path / "a").stderr


def test_evaluation(run, shapes_file, shapes_model, tmp_path):
    words = "--model", shapes_model, "--limit", 10, "--json", "--plot", tmp_path / "a.png"
    result = json.loads(run("evaluate", "sketch", shapes_file, *words).stdout)
    rows = result["rows"]
    assert result["drawings"] == 20
    assert rows["real"]["accuracy"] == rows["refined"]["accuracy"] == 1
    assert rows["refined"]["distance"] < min(0.008, rows["vectorized"]["distance"])
    assert rows["real"]["fid"] < 1e-6 < rows["generated"]["fid"]
    assert Image.open(tmp_path / "a.png").width > 600
