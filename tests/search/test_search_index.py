import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from cloud2curve import C2CError, index_photos
from cloud2curve.search.backbone import BATCH, Backbone
from cloud2curve.search.index import update_index


def test_a_second_run_reads_only_what_changed_and_writes_nothing_among_the_photos(photos, resnet, cache):
    before = sorted(photos.rglob("*"))
    first = index_photos(photos, backbone=resnet)
    assert (first.read, first.features.shape, first.file.parent) == (10, (10, 32), cache)
    assert sorted(photos.rglob("*")) == before

    (photos / "Wheel/0.png").unlink()
    Image.new("RGB", (40, 30), "red").save(photos / "Wheel/1.png")
    Image.new("L", (1000, 950), 80).save(photos / "new.JPG")
    second = index_photos(photos, backbone=resnet)
    assert (second.read, second.dropped, len(second.names)) == (2, 1, 10)
    old, new = (dict(zip(index.names, index.rows, strict=True)) for index in (first, second))
    assert [name for name in new if new[name] != old.get(name)] == ["new.JPG", os.path.join("Wheel", "1.png")]


def test_a_subfolder_shares_its_parents_features_and_a_neighbour_stays_out(photos, resnet):
    shutil.copytree(photos / "Wheel", photos / "Wheel0")
    index_photos(photos, backbone=resnet)
    inner = index_photos(photos / "Wheel", backbone=resnet)
    assert (inner.read, inner.dropped, len(inner.names)) == (0, 0, 5)


def test_an_unchanged_folder_loads_no_model_even_with_a_bad_file_in_it(photos, resnet):
    (photos / "bad.jpg").write_bytes(b"no picture")
    index_photos(photos, backbone=resnet)
    code = "import sys, cloud2curve as c; c.index_photos(sys.argv[1], backbone=sys.argv[2]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, photos, resnet], text=True).split()
    assert "sqlite3" in loaded and not {"torch", "transformers"} & set(loaded)


def test_unreadable_files_and_folders_are_named_and_passed_over(c2c, photos, resnet, monkeypatch):
    index_photos(photos, backbone=resnet)
    (photos / "Wheel/0.png").write_bytes((photos / "Wheel/0.png").read_bytes()[:60])
    scandir = os.scandir

    def locked(path):
        if str(path).endswith("Stop_Sign"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", locked)
        result = c2c("index", photos, "--backbone", resnet)
    assert result.exit_code == 1
    assert "0.png: the image is truncated" in result.stderr and "Stop_Sign: Permission denied" in result.stderr
    assert "4 in the index" in result.stderr
    assert index_photos(photos, backbone=resnet).read == 0  # the locked folder kept its features


def test_a_name_that_is_not_text_is_indexed(photos, resnet):
    try:
        shutil.copy(photos / "Wheel/0.png", photos / os.fsdecode(b"caf\xe9 %_'.png"))
    except OSError, UnicodeError:
        pytest.skip("this file system takes only valid names")
    assert [index_photos(photos, backbone=resnet).read for _ in range(2)] == [11, 0]


def test_a_stopped_run_keeps_its_finished_batches(photos, resnet):
    class Stopped(Backbone):
        def embed_pictures(self, pictures):
            if len(pictures) < BATCH:
                raise KeyboardInterrupt
            return super().embed_pictures(pictures)

    with pytest.raises(KeyboardInterrupt):
        update_index(photos, Stopped(resnet))
    assert index_photos(photos, backbone=resnet).read == 10 - BATCH


def test_two_runs_at_once_leave_one_whole_index(photos, resnet):
    backbone = Backbone(resnet)
    backbone.embed_pictures([np.zeros((8, 8), np.uint8)])
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: update_index(photos, backbone), range(2))
    assert first.names == second.names
    with contextlib.closing(sqlite3.connect(first.file)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("SELECT count(*) FROM photos").fetchall() == [(10,)]


def test_backbones_are_told_apart_by_their_weights_and_not_their_names(photos, resnet, other_resnet, tmp_path):
    mine = shutil.copytree(resnet, tmp_path / "mine")
    first = index_photos(photos, backbone=resnet)
    assert index_photos(photos, backbone=str(mine)).read == 0
    shutil.copytree(other_resnet, mine, dirs_exist_ok=True)
    other = index_photos(photos, backbone=str(mine))
    assert other.read == 10 and other.file != first.file


def test_a_damaged_index_says_what_to_do(photos, resnet):
    index_photos(photos, backbone=resnet).file.write_bytes(b"scribble" * 100)
    with pytest.raises(C2CError, match=r"is damaged.*delete it"):
        index_photos(photos, backbone=resnet)


def test_a_missing_extra_or_network_says_what_to_do(c2c, photos, monkeypatch):
    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.snapshot_download", offline)
    result = c2c("index", photos, "--backbone", "nobody/nothing")
    assert result.exit_code == 1 and "--backbone FOLDER" in result.stderr
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert "pip install '.[search]'" in c2c("index", photos, "--backbone", "nobody/nothing").stderr
