"""What a file's name says about it."""

_CODE = (".py", ".ipynb", ".py.txt", ".ipynb.txt", ".ipynb.json")  # browsers add the last ones
_CLUTTER = {
    *("__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", "__pycache__", ".ipynb_checkpoints"),
    *(".git", ".hg", ".svn", ".idea", ".vscode", ".mypy_cache", ".pytest_cache", ".ruff_cache"),
    *(".venv", ".tox", "site-packages", "node_modules", ".virtual_documents"),
}
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
# Only these parts go, since some people make the environment in the folder of their work.
_ENVIRONMENT_PARTS = {
    *ENVIRONMENT_MARKS,
    *("bin", "lib", "lib64", "include", "share", "etc", "man", "ssl"),
    *("Lib", "Library", "Include", "Scripts", "DLLs"),
}


def is_code(name: str) -> bool:
    return name.lower().endswith(_CODE)


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def is_clutter(name: str, in_environment: bool = False) -> bool:
    """Whether a file or folder of this name is left by a tool and not written by a person."""
    return (
        name in _CLUTTER
        or name.startswith(("._", ".#"))
        or (in_environment and name in _ENVIRONMENT_PARTS)
    )


def printable(name: str) -> str:
    """File names can hold control characters and bytes that are not text."""
    return "".join(letter if letter.isprintable() else "_" for letter in name)
