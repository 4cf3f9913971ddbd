"""The worker's own folder."""

import errno
import shutil
from pathlib import Path

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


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
            if getattr(error, "errno", None) in DISK_FULL:
                raise


def link(folder: Path, targets: dict[str, str]) -> None:
    for name, target in targets.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            path.symlink_to(target, target_is_directory=Path(target).is_dir())
        except OSError:  # Windows allows links only to some users
            if Path(target).is_dir():
                shutil.copytree(target, path, dirs_exist_ok=True)
            else:
                shutil.copyfile(target, path)
