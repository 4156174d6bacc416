import errno
import gzip
import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import click
import numpy as np
import pytest
from click.testing import CliRunner

from cloud2curve.cli import main


def files(folder="."):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())


def strokes(path):
    return Path(path).read_text().count("<path")


def test_one_drawing_goes_beside_its_input_or_where_it_is_told(here, lines, c2c):
    lines(here / "a.b.png")
    assert c2c("a.b.png").stdout == ""
    c2c("a.b.png", "-o", "new/named.svg")
    c2c("a.b.png", "-o", "folder/")
    c2c("a.b.png", "-o", "named.json")
    assert files() == ["a.b.png", "a.b.svg", "folder/a.b.svg", "named.json", "new/named.svg"]
    assert c2c("-", input=(here / "a.b.png").read_bytes()).stdout == (here / "a.b.svg").read_text()
    assert c2c("named.json", "-o", "-").stdout == (here / "a.b.svg").read_text()


def test_a_folder_is_mirrored_and_no_two_outputs_collide(here, lines, rows, c2c):
    for count, name in enumerate(["b.png", "b.JPG", "b.png.bmp", "deep/ü & <c>.png"], 1):
        lines(here / "in" / name, count)
    lines(here / "in/pages.tif", save_all=True, append_images=[lines(count=2)])
    (here / "in/rows.ndjson.gz").write_bytes(gzip.compress(b"\n".join(rows(2))))
    for other in ("notes.txt", "b.json", "._b.png"):
        (here / "in" / other).write_text("passed over")
    assert "8 drawings" in c2c("in", "-o", "out", "--jobs", 1).stderr
    assert {name: strokes(here / "out" / name) for name in files("out")} == {
        "b.png.svg": 1,
        "b.JPG.svg": 2,
        "b.png.bmp.svg": 3,
        "deep/ü & <c>.svg": 4,
        "pages/pages-00000001.svg": 1,
        "pages/pages-00000002.svg": 2,
        "rows/rows-00000001.svg": 2,
        "rows/rows-00000002.svg": 2,
    }


def test_namesakes_stay_apart_across_runs_and_folders(here, lines, c2c):
    for name in ("x/a.png", "x/a.jpg", "y/a.png", "z/a.png"):
        lines(here / name)
    c2c("x/a.png")
    c2c("x/a.jpg")
    c2c("y/a.png", "z", "-o", "out")
    assert files("x") == ["a.jpg", "a.jpg.svg", "a.png", "a.png.svg"] and files("out") == ["y/a.svg", "z/a.svg"]


def test_bad_files_get_one_line_each_and_the_rest_go_on(here, lines, c2c):
    lines(here / "in/good.png")
    (here / "in/cut.png").write_bytes((here / "in/good.png").read_bytes()[:70])
    (here / "in/empty.ndjson").touch()
    (here / "in/two\nlines.jpg").write_text("text")
    messages = c2c("in", "in/gone.png", "-o", "out", "--quiet", status=1).stderr.splitlines()
    causes = [
        "gone.png: No such",
        "cut.png: the image is trunc",
        "empty.ndjson: the file is empty",
        r"\nlines.jpg: not",
    ]
    assert len(messages) == 4 and all(cause in line for cause, line in zip(causes, messages, strict=True))
    assert files("out") == ["good.svg"]


def test_a_blank_page_gives_an_empty_svg_and_a_note(here, lines, c2c):
    lines(here / "a.png", 0)
    assert "note: a.png: " in c2c("a.png").stderr and strokes("a.svg") == 0
    assert c2c("a.png", "--quiet").stderr == ""


@pytest.mark.parametrize("format", ["svg", "json"])
def test_only_unedited_results_are_replaced_unasked(format, here, lines, c2c):
    output = here / f"a.{format}"
    for count in (1, 2):
        lines(here / "a.png", count)
        c2c("a.png", "--format", format)
    made = output.read_text()
    for permission in (["--force"], ["-o", output.name]):
        output.write_text(edited := made.replace("120", "121"))
        assert "--force" in c2c("a.png", "--format", format, status=1).stderr
        c2c("a.png", "--format", format, "-o", ".", status=1)
        assert output.read_text() == edited
        c2c("a.png", "--format", format, *permission)
        assert output.read_text() == made


def test_no_input_is_overwritten(here, lines, rows, c2c):
    lines(here / "a.png")
    c2c("a.png", "--format", "json")
    (here / "a.ndjson").write_bytes(rows(1)[0])
    os.link("a.png", "twin.svg")
    before = {name: (here / name).read_bytes() for name in files()}
    for call in (
        "a.png -o a.png --format svg",
        "a.png -o twin.svg",
        "a.png --preview a.png",
        "a.json --format json",
        ". -o a.ndjson",
    ):
        assert "is an input" in c2c(*call.split(), "--force", status=1).stderr
    assert before == {name: (here / name).read_bytes() for name in files()}


def test_a_rerun_does_not_take_its_own_results_for_inputs(here, lines, c2c):
    lines(here / "a.png")
    for _ in range(2):
        assert c2c(".", "-o", "all.ndjson", "--preview", "look.png").stderr.startswith("1 drawing ")


def test_a_full_disk_gives_one_line_and_leaves_nothing(here, rows, c2c, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (here / "a.ndjson").write_bytes(b"\n".join(rows(5)))
    monkeypatch.setattr(os, "replace", full)
    for output in ("out", "out.ndjson"):
        (message,) = c2c("a.ndjson", "-o", output, status=1).stderr.splitlines()
        assert output in message and message.endswith("No space left on device")
    assert files() == ["a.ndjson"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes and links")
def test_a_pipe_or_a_link_is_written_through(here, lines, c2c):
    lines(here / "a.png")
    os.mkfifo("pipe")
    os.symlink("real.svg", "link.svg")
    got = []
    reader = threading.Thread(target=lambda: got.append((here / "pipe").read_text()), daemon=True)
    reader.start()
    c2c("a.png", "-o", "pipe")
    c2c("a.png", "-o", "link.svg")
    reader.join(5)
    assert got == [(here / "real.svg").read_text()] and (here / "link.svg").is_symlink()


def test_skip_existing_finishes_the_job(here, lines, rows, c2c):
    lines(here / "in/a.png")
    lines(here / "in/b.tif", save_all=True, append_images=[lines(count=2)])
    (here / "in/c.ndjson").write_bytes(b"\n".join(rows(3)))
    c2c("in", "-o", "whole")
    shutil.copytree("whole", "out")
    os.remove("out/b/b-00000002.svg")
    os.rename("out/c/c-00000002.svg", "out/c/.c-00000002.svg.0badf00d.c2c-part")
    summary = c2c("in", "-o", "out", "--skip-existing").stderr
    assert summary.startswith("2 drawings") and "4 skipped" in summary and files("out") == files("whole")


def test_ndjson_keeps_order_and_fields_and_reads_back(here, lines, rows, c2c):
    lines(here / "in/a.png")
    (here / "in/b.ndjson").write_bytes(b"\n".join(rows(3)))
    c2c("in", "-o", "all.ndjson.gz")
    written = [json.loads(line) for line in gzip.decompress((here / "all.ndjson.gz").read_bytes()).splitlines()]
    assert [len(row.pop("curves")["strokes"]) for row in written] == [1, 2, 2, 2]
    assert written == [{"source": "a.png", "page": 1}, *({"word": "café", "key_id": key} for key in range(3))]
    c2c("all.ndjson.gz", "-o", "again")
    c2c("-", "-o", "direct", input=b"\n".join(rows(3)))
    assert (here / "again/all-00000004.svg").read_bytes() == (here / "direct/stdin-00000003.svg").read_bytes()


def test_the_cloud_is_csv(here, lines, c2c):
    width = np.sum(np.asarray(lines(here / "a.png")) == 0) / 90
    c2c("a.png", "--format", "cloud")
    cloud = np.genfromtxt("a.csv", delimiter=",", names=True)
    assert np.abs(cloud["y"] - (15.5 + (cloud["x"] - 15.5) / 30)).max() < 1
    assert np.median(cloud["width"]) == pytest.approx(width, abs=0.3)


def test_as_cloud_forgets_the_strokes(here, c2c):
    (here / "a.ndjson").write_text('{"drawing": [[[500, 600], [70, 90]], [[700, 600], [110, 90]]]}')
    assert c2c("a.ndjson", "-o", "-").stdout.count("<path") == 2
    (stroke,) = json.loads(c2c("a.ndjson", "-o", "-", "--as-cloud", "--format", "json").stdout)["strokes"]
    ends = sorted([stroke["curves"][0][0], stroke["curves"][-1][-1]])
    assert np.abs(np.subtract(ends, [[500, 70], [700, 110]])).max() < 2


@pytest.mark.parametrize(
    "call",
    [
        "a.png --format ndjson",
        "a.png --tolerance -1",
        "a.png --jobs 0",
        "a.png -o b.png",
        "a.png -o b.svg --report b.svg",
        "a.png --format cloud --preview p.png",
        ". -o -",
        "a.ndjson -o -",
    ],
)
def test_a_wrong_call_exits_with_2_and_writes_nothing(call, here, lines, rows, c2c):
    lines(here / "a.png")
    (here / "a.ndjson").write_bytes(b"\n".join(rows(2)))
    result = c2c(*call.split(), status=2)
    assert len(result.stderr.splitlines()) == 1 and result.stdout == "" and files() == ["a.ndjson", "a.png"]


def test_a_missing_model_or_device_fails_once(here, lines, c2c):
    import torch

    lines(here / "a.png")
    lines(here / "b.png")
    absent = "cuda" if torch.backends.mps.is_available() else "mps"
    for option, value in (("--model", "gone.safetensors"), ("--device", absent)):
        (message,) = c2c(".", option, value, status=1).stderr.splitlines()
        assert value in message


def commands(group=main, path=()):
    yield path
    if isinstance(group, click.Group):
        context = click.Context(group)
        for name in group.list_commands(context):
            yield from commands(group.get_command(context, name), (*path, name))


def test_each_help_ends_with_an_example():
    for path in commands():
        text = CliRunner().invoke(main, [*path, "--help"]).stdout
        assert " ".join(["c2c", *path]) in text.strip().split("\n\n")[-1], text


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from cloud2curve.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "torch", "rich", "PIL"} & set(modules)


def test_tracing_imports_only_what_it_needs(here, lines):
    lines(here / "a.png")
    script = "import sys, cloud2curve; cloud2curve.vectorize_files('a.png'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert strokes("a.svg") == 1 and not {"torch", "sklearn", "matplotlib", "rich", "pillow_heif"} & set(modules)


def test_version_and_completion():
    assert CliRunner().invoke(main, ["--version"]).stdout.startswith("c2c 0.")
    words = {"_C2C_COMPLETE": "bash_complete", "COMP_WORDS": "c2c vectorize --tol", "COMP_CWORD": "2"}
    assert CliRunner().invoke(main, [], env=words, prog_name="c2c").stdout.split() == ["plain,--tolerance"]
