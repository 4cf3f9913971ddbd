"""Where the grader keeps what it can work out again."""

import os
from pathlib import Path

import platformdirs

CACHE_VARIABLE = "GRADER_CACHE_DIR"


def user_cache_folder() -> str:
    folder = os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("torch-grader")
    return str(Path(folder).resolve())
