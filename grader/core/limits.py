"""How much a submission may hold. docs/submissions.md states the same numbers."""

MB = 1024 * 1024

FILE_BYTES = 100 * MB
TOTAL_BYTES = 250 * MB
ENTRIES = 5_000  # not counting clutter
RAW_ZIP_ENTRIES = 200_000  # counting clutter, such as a zipped virtual environment
ZIP_DEPTH = 3
FOLDER_DEPTH = 32
SOURCE_BYTES = 2 * MB  # the code of one file, without a notebook's outputs
TOTAL_SOURCE_BYTES = 8 * MB
STATEMENTS = 200_000
MODULES = 100


def megabytes(size: int) -> str:
    return f"{size // MB} MB"
