"""Install c2c as users do, from a wheel and from a git URL, into an empty environment, and trace with no network."""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MOST_BYTES = 40_000_000
INSTALLED_AS = {"vectorize": "cloud2curve", "models": "cloud2curve/models", "weights": "cloud2curve/weights"}

# Python runs this at every start, so that any use of the network fails the check.
NO_NETWORK = """
import sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        raise RuntimeError(f"c2c used the network: {event}")

sys.addaudithook(refuse)
"""


def run(*command: str | Path, cwd: Path, env: dict[str, str] | None = None) -> str:
    return subprocess.run(command, cwd=cwd, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


def check_contents(wheel: Path) -> None:
    """A subpackage or data file that pyproject.toml doesn't list drops out of the wheel without a word."""
    tracked = [path.partition("/") for path in run("git", "ls-files", *INSTALLED_AS, cwd=ROOT).splitlines()]
    wanted = {f"{INSTALLED_AS[folder]}/{rest}" for folder, _, rest in tracked} | {"cloud2curve/py.typed"}
    with zipfile.ZipFile(wheel) as archive:
        missing = wanted - set(archive.namelist())
    assert not missing, f"not in the wheel: {sorted(missing)}"
    assert wheel.stat().st_size < MOST_BYTES, f"the wheel has {wheel.stat().st_size:,} bytes"


def main(scratch: Path) -> None:
    run(sys.executable, "-m", "build", "--outdir", scratch / "dist", ROOT, cwd=scratch)
    (wheel,) = scratch.glob("dist/*.whl")
    check_contents(wheel)

    venv.create(scratch / "env", with_pip=True)
    programs = scratch / "env" / ("Scripts" if os.name == "nt" else "bin")
    pip = (programs / "python", "-m", "pip", "--quiet", "--disable-pip-version-check")
    shutil.copy(ROOT / "examples" / "drawing.png", scratch)
    (scratch / "offline").mkdir()
    (scratch / "offline" / "sitecustomize.py").write_text(NO_NETWORK)
    offline = os.environ | {"PYTHONPATH": str(scratch / "offline")}

    for source in (wheel, f"git+{ROOT.as_uri()}"):
        run(*pip, "install", "-c", ROOT / "constraints.txt", source, cwd=scratch)
        svg = run(programs / "c2c", "vectorize", "drawing.png", "-o", "-", cwd=scratch, env=offline)
        assert svg.count("<path") > 10, svg
        run(*pip, "uninstall", "--yes", "cloud2curve", cwd=scratch)
    print(f"{wheel.name} ({wheel.stat().st_size / 1e6:.1f} MB) and the git URL each install and trace")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
