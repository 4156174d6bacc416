"""The commands and code that the README and the examples show are run as they stand."""

import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from cloud2curve.cli import main

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "examples/README.md", "docs/tracing.md", "docs/api.md"])
def test_what_a_page_shows_runs(page, here, monkeypatch):
    """Blocks marked `console` need the reader's own data, and lines that install or make are CI's to run."""
    shutil.copytree(ROOT / "examples", "examples")
    ran, names = 0, {}
    for language, block in re.findall(r"^```(sh|python)\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.S | re.M):
        if language == "python":
            exec(block, names)
            ran += 1
            continue
        for line in block.replace("\\\n", " ").splitlines():
            if line.startswith("c2c "):
                result = CliRunner().invoke(main, shlex.split(line, comments=True)[1:], catch_exceptions=False)
                assert result.exit_code == 0, f"{line}\n{result.output}"
                ran += 1
            elif line.startswith("python examples/"):
                monkeypatch.setattr(sys, "argv", shlex.split(line, comments=True)[1:])
                runpy.run_path(sys.argv[0], run_name="__main__")
                ran += 1
    assert ran
