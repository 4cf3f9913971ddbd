"""The worker's own folder."""

import contextlib
import shutil
from pathlib import Path


def empty(folder: Path) -> None:
    for entry in list(folder.iterdir()):
        shutil.rmtree(entry) if entry.is_dir() else entry.unlink()


def fill(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        # A name that this file system cannot hold matters only if the code opens it.
        with contextlib.suppress(OSError, ValueError):
            path = folder / name
            if ".." not in path.parts and path.is_relative_to(folder):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
