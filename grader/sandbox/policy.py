"""Which files a confined worker may read: Python, the libraries, and nothing of the course."""

import os
import site
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

from grader.worker.messages import Confinement

_SYSTEM = [
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/lib",
    "/usr/local/cuda",
    "/usr/local/nvidia",
    "/usr/share/fonts",
    "/usr/share/zoneinfo",
    "/sys/devices/system/cpu",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/dev/urandom",
]
# Any installation of the grader carries the solutions of the built-in course.
_INSTALLED_COURSES = ["grader/builtin", "*-packages/grader", "python*/*-packages/grader"]


def confinement_hiding(private: Iterable[Path]) -> Confinement:
    """Landlock only grants, so a folder with something private below it is granted in parts."""
    python = [sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib")]
    packages = filter(_holds_libraries, sys.path)
    shared_libraries = [os.path.join(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix)]
    roots = {Path(root).resolve() for root in (*_SYSTEM, *python, *packages, *shared_libraries)}
    hidden = {path.resolve() for path in private}
    hidden |= {
        found.resolve()
        for root in roots
        for pattern in _INSTALLED_COURSES
        for found in root.glob(pattern)
    }
    refused = set(map(str, hidden))
    ancestors = {str(parent) for path in hidden for parent in path.parents}
    confinement = Confinement([], [], [])

    def grant(path: str, is_folder: bool) -> None:
        if path in refused or not os.access(path, os.R_OK):
            return
        if path not in ancestors:
            (confinement.readable_folders if is_folder else confinement.readable_files).append(path)
            return
        confinement.listable_folders.append(path)
        for entry in list(os.scandir(path)):
            # Where a link leads is granted in its own right, or not at all.
            if not entry.is_symlink():
                grant(entry.path, entry.is_dir())

    for root in sorted(roots):
        if not _covered(root, roots, hidden):
            grant(str(root), root.is_dir())
    return confinement


def also_reading(confinement: Confinement, paths: list[str]) -> Confinement:
    folders = [path for path in paths if os.path.isdir(path)]
    files = [path for path in paths if path not in folders]
    return Confinement(
        readable_folders=confinement.readable_folders + folders,
        readable_files=confinement.readable_files + files,
        listable_folders=confinement.listable_folders,
    )


def _holds_libraries(folder: str) -> bool:
    """The import path can also name a project's own folder, whose files are not for students."""
    is_standard = folder in (*site.getsitepackages(), site.getusersitepackages())
    return is_standard or (os.path.isabs(folder) and any(Path(folder).glob("*.dist-info")))


def _covered(root: Path, roots: set[Path], hidden: set[Path]) -> bool:
    """Whether the walk from another root reaches this one."""
    nearest = next((p for p in root.parents if p in roots or p in hidden), None)
    return nearest is not None and nearest not in hidden
