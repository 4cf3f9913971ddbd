"""The files that the worker finds in its working folder."""

import posixpath
from pathlib import PurePosixPath

from grader.core.source.libraries import is_library
from grader.core.source.paths import is_code
from grader.loading.modules import Modules

_IMPORTABLE = (".py", ".pyc", ".pyd", ".so")
_LOADED_BY_TOOLS = ("conftest", "sitecustomize", "usercustomize", "matplotlibrc")
_MAX_NAME_BYTES, _MAX_PATH_BYTES = 255, 900


def work_folder(modules: Modules) -> tuple[dict[str, bytes], dict[str, str]]:
    """The answer's folder without whatever could replace a library, and each module's file."""
    folder = posixpath.dirname(modules.answer)
    while folder and f"{folder}/__init__.py" in modules.files:  # a package is run from above
        folder = posixpath.dirname(folder)
    prefix = f"{folder}/" if folder else ""
    inside = {}
    for path, data in modules.files.items():
        if path.startswith(prefix):
            inside[path.removeprefix(prefix)] = data
    folders = {str(parent) for path in inside for parent in PurePosixPath(path).parents}
    files = {path: inside[path] for path in inside if path not in folders and _is_harmless(path)}
    homes = {}
    for module in modules.loaded:
        path = module.file.removeprefix(prefix)
        if not module.file.startswith(prefix) or path not in files:
            path = f"{module.name[:50]}.py"
            while path in folders:
                path = f"_{path}"
            files.setdefault(path, b"")
        homes[module.name] = path
    return files, homes


def _is_harmless(path: str) -> bool:
    parts = path.split("/")
    longest_name = max(len(part.encode()) for part in parts)
    if longest_name > _MAX_NAME_BYTES or len(path.encode()) > _MAX_PATH_BYTES:
        return False  # no file system takes it
    if is_code(path) and not path.endswith(".py"):
        return False  # a notebook, whose outputs can be huge
    top = parts[0].partition(".")[0]
    return top not in _LOADED_BY_TOOLS and not (path.endswith(_IMPORTABLE) and is_library(top))
