import json
import shutil

import numpy as np
import pytest
from PIL import Image

from cloud2curve import InputError, search_photos
from cloud2curve.formats.sketches import read_sketches
from cloud2curve.search.backbone import Backbone
from cloud2curve.search.model import Trained
from cloud2curve.search.rendering import RENDERINGS, render
from cloud2curve.train.search_data import DataSet
from cloud2curve.train.search_metrics import measure_rankings


def answers(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_each_drawing_gets_a_line_and_the_same_answer_alone(c2c, unseen, photos, model, tmp_path):
    query = unseen / "sketch/wheel.ndjson"
    found = answers(c2c("search", query, "--in", photos, "--model", model, "--json", "--top", 3))
    assert [(line["query"], line["drawing"], len(line["results"])) for line in found] == [
        (str(query), number, 3) for number in (1, 2, 3, 4)
    ]
    alone = search_photos(list(read_sketches(query))[2], photos, model=model, top=3)
    assert [{"path": path, "score": round(score, 6)} for path, score in alone] == found[2]["results"]
    with pytest.raises(InputError, match="several drawings"):
        search_photos(query, photos, model=model)


def test_bad_queries_are_named_and_the_rest_are_answered(c2c, unseen, photos, model, tmp_path):
    good = (unseen / "sketch/wheel.ndjson").read_text().splitlines()[0]
    (tmp_path / "q.ndjson").write_text("\n".join(['{"drawing": 3}', '{"drawing": []}', good]))
    (tmp_path / "empty.ndjson").touch()
    Image.new("L", (64, 64), 255).save(tmp_path / "blank.png")
    queries = [tmp_path / name for name in ("q.ndjson", "empty.ndjson", "blank.png", "gone.png")]
    result = c2c("search", *queries, "--in", photos, "--model", model, "--json")
    assert result.exit_code == 1 and [line["drawing"] for line in answers(result)] == [3]
    assert len(result.stderr.splitlines()) == 5 and "blank.png: the drawing is blank" in result.stderr


def test_a_sheet_replaces_only_a_sheet(c2c, unseen, photos, model, tmp_path):
    call = ("search", unseen / "sketch/wheel.ndjson", "--in", photos, "--model", model, "--top", 3, "--sheet")
    assert [c2c(*call, tmp_path / "sheet.png").exit_code for _ in range(2)] == [0, 0]
    assert Image.open(tmp_path / "sheet.png").size == (4 * 166 + 6, 4 * 184 + 6)
    photo = photos / "Wheel/0.png"
    before = photo.read_bytes()
    assert c2c(*call, photo).exit_code == 1 and photo.read_bytes() == before


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["--in", "photo"], 2, "give a QUERY"),
        (["sketch", "--in", "photo", "--top", 0], 2, "--top"),
        (["sketch", "--in", "photo", "--sheet", "a.gif"], 2, ".png"),
        (["sketch", "--in", "nowhere"], 1, "nowhere: can't read this folder"),
        (["sketch", "--in", "sketch"], 1, "no readable photos"),
        (["sketch", "--in", "photo", "--backbone", "photo"], 1, "photo is not a backbone"),
        (["--text", "cat", "--in", "photo"], 1, "reads no text"),
    ],
)
def test_a_wrong_call_gets_one_line(c2c, unseen, model, monkeypatch, words, status, message):
    monkeypatch.chdir(unseen)
    result = c2c("search", *words, "--model", model)
    assert result.exit_code == status and message in result.stderr and len(result.stderr.splitlines()) == 1


def test_a_model_refuses_another_backbone(photos, model, other_resnet):
    with pytest.raises(InputError, match="holds other weights"):
        search_photos(np.zeros((9, 9), np.uint8), photos, model=model, backbone=other_resnet)


def test_evaluate_measures_what_search_returns(c2c, unseen, photos, model):
    figures = json.loads(c2c("evaluate", "search", unseen, "--model", model, "--json").stdout)
    found = answers(c2c("search", unseen / "sketch", "--in", photos, "--model", model, "--json"))
    expected = measure_rankings(
        np.array([("Wheel" in match["path"]) == line["query"].endswith("wheel.ndjson") for match in line["results"]])
        for line in found
    )
    assert {name: figures[name] for name in expected} == pytest.approx(expected)
    assert (figures["queries"], figures["photos"], figures["classes"]) == (8, 10, ["stop sign", "wheel"])


def test_evaluate_refuses_seen_classes_however_they_are_spelt(c2c, seen, unseen, photos, model):
    shutil.copytree(seen / "photo/Sea_Turtle", photos / "sea-turtle")
    result = c2c("evaluate", "search", unseen, "--model", model)
    assert result.exit_code == 1 and "isn't disjoint" in result.stderr and "sea turtle" in result.stderr
    assert "1 seen in training" in c2c("evaluate", "search", unseen, "--model", model, "--allow-seen").stdout
    assert "10 photos" in c2c("evaluate", "search", unseen, "--model", model, "--exclude", seen / "photo").stdout


@pytest.mark.parametrize("variant", ["full", "autoencoder", "no-flow", "no-feedback"])
def test_training_lowers_the_loss(c2c, seen, resnet, tmp_path, variant):
    out = tmp_path / "m.safetensors"
    call = ("train", "search", seen, "--backbone", resnet, "--variant", variant, "--held-out", 0.5, "--batch", 32)
    assert c2c(*call, "--steps", 20, "-o", out).exit_code == 0
    log = [json.loads(line) for line in (tmp_path / "m.log.ndjson").read_text().splitlines()]
    name = "loss" if variant == "no-feedback" else "generator loss"
    assert log[-1]["losses"][name] < log[0]["losses"][name] and 0 < log[-1]["validation"]["mAP"] <= 1
    model = Trained.load(out).module
    assert (model.encoder and len(model.encoder.steps)) == {"autoencoder": None, "no-flow": 0}.get(variant, 3)


def test_features_are_read_once_and_fine_tuning_remembers_its_classes(c2c, unseen, model, tmp_path, monkeypatch):
    call = ("train", "search", unseen / "sketch", unseen / "photo", "--init", model, "--steps", 2, "-o")
    assert c2c(*call, tmp_path / "a.safetensors").exit_code == 0
    monkeypatch.setattr(Backbone, "embed_pictures", None)
    assert c2c(*call, tmp_path / "b.safetensors").exit_code == 0
    first, second = (Trained.load(tmp_path / f"{name}.safetensors") for name in "ab")
    assert first.classes == Trained.load(model).classes | {"wheel", "stop sign"}
    assert all(np.array_equal(value, second.checkpoint.tensors[k]) for k, value in first.checkpoint.tensors.items())


def test_sketches_may_be_images_laid_out_as_in_sketchy(c2c, unseen, photos, resnet, tmp_path):
    for path in list((unseen / "sketch").iterdir()):
        folder = unseen / "sketch/tx_000000000000" / path.stem
        folder.mkdir(parents=True)
        Image.fromarray(render(next(read_sketches(path)).strokes, RENDERINGS[0])).save(folder / "a.png")
        path.unlink()
    assert c2c("train", "search", unseen, "--backbone", resnet, "--steps", 1, "-o", tmp_path / "m").exit_code == 0
    assert Trained.load(tmp_path / "m").classes == {"wheel", "stop sign"}


def test_rows_without_a_word_take_their_files_name_and_either_order_is_read(unseen, photos):
    (unseen / "sketch/Hot_Dog.ndjson").write_text('{"drawing": [[[0, 9], [0, 9]]]}\n' * 3)
    examples = DataSet.at([photos, unseen / "sketch"]).examples(lambda name: name != "wheel", limit=2)
    assert {name: len(members) for name, members in examples.items()} == {"hot dog": 2, "stop sign": 2}
