"""The worker's own folder."""

import errno
import shutil
from pathlib import Path


def empty(folder: Path) -> None:
    for entry in list(folder.iterdir()):
        shutil.rmtree(entry) if entry.is_dir() else entry.unlink()


def fill(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        path = folder / name
        if ".." in path.parts or not path.is_relative_to(folder):
            continue
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except (OSError, ValueError) as error:
            # A name that this file system cannot hold matters only if the code opens it.
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                raise
