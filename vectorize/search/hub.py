"""Finding a backbone's files, by name or in a folder, and telling one backbone from another without loading it."""

import hashlib
import importlib.util
import os
from collections.abc import Callable
from pathlib import Path

from cloud2curve.errors import C2CError, InputError
from cloud2curve.formats.files import open_input

_WEIGHTS = "*.safetensors"  # the other weight formats are pickles, which can run code
_WANTED = [_WEIGHTS, "*.json", "*.model", "*.txt"]
_SETTINGS = ("config.json", "preprocessor_config.json")
_WINDOWS, _WINDOW_BYTES = 1024, 256  # samples of a weights file: several fall in every large matrix


def locate(name: str, say: Callable[[str], None]) -> Path:
    """The folder that holds the backbone. One that has been downloaded is found without the network."""
    if not all(map(importlib.util.find_spec, ("transformers", "huggingface_hub"))):
        raise C2CError("searching needs the search extra: in c2c's folder, run pip install '.[search]'")
    folder = Path(name) if os.path.isdir(name) else _downloaded(name) or _download(name, say)
    if not _is_complete(folder):
        raise InputError(f"{name} is not a backbone: it needs {', '.join(_SETTINGS)} and weights in .safetensors")
    return folder


def fingerprint(folder: Path) -> str:
    """The same for every copy of one set of weights, wherever it lies. It reads a sample, in a few milliseconds."""
    digest = hashlib.sha256()
    for path in sorted(folder.glob(_WEIGHTS)):
        with open_input(path) as file:
            size = file.seek(0, os.SEEK_END)
            for window in range(_WINDOWS):
                file.seek(size * window // _WINDOWS)
                digest.update(file.read(_WINDOW_BYTES))
    return digest.hexdigest()[:16]


def _is_complete(folder: Path) -> bool:
    return all((folder / name).is_file() for name in _SETTINGS) and any(folder.glob(_WEIGHTS))


def _downloaded(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, _SETTINGS[0])
    except ValueError:
        raise InputError(f"{name}: no such backbone folder, and not a Hugging Face model's name") from None
    return Path(config).parent if isinstance(config, str) and _is_complete(Path(config).parent) else None


def _download(name: str, say: Callable[[str], None]) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    try:
        with disable_progress_bars():
            files = snapshot_download(name, allow_patterns=_WANTED, dry_run=True)
        megabytes = sum(file.file_size or 0 for file in files if file.will_download) / 1e6
        say(f"Downloading the backbone {name} ({megabytes:,.0f} MB), once")
        # The weights come last, so that a download that was stopped never looks complete.
        snapshot_download(name, allow_patterns=_WANTED[1:])
        return Path(snapshot_download(name, allow_patterns=_WANTED))
    except Exception as error:  # the hub's client raises its own errors, its HTTP library's and the disk's
        raise C2CError(
            f"can't download the backbone {name} ({type(error).__name__}). Check the name and the network, or run "
            f"`hf download {name} --local-dir FOLDER` on another machine and pass --backbone FOLDER"
        ) from error
