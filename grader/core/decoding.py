"""The encoding of text that does not declare one: a CSV file, or the names in a zip."""

import codecs
import re

_EAST_ASIAN = ("gb18030", "cp932", "cp949", "big5hkscs")
SHEET_ENCODINGS = ("cp1252", "cp1250", "cp1251", *_EAST_ASIAN, "utf-16", "utf-16-le", "utf-16-be")
ZIP_ENCODINGS = ("cp437", *_EAST_ASIAN)

# A few names say little, so the commonest encodings win a close call.
_WEIGHTS = {"cp1252": 1.25, "cp437": 1.25, "gb18030": 1.25}
_FIELD_BREAK = re.compile(rb"[,;\t\r\n/]")


def is_utf8(data: bytes) -> bool:
    return data.decode("utf-8", "ignore").encode() == data and not _is_wide(data)


def _is_wide(data: bytes) -> bool:
    """UTF-16 has a zero in each digit and separator. Other text has a stray one at most."""
    return data.count(0) > len(data) // 10


def likely_encoding(data: bytes, choices: tuple[str, ...]) -> str:
    """Python's name for the one of `choices` that suits text which is not UTF-8."""
    import chardet  # most runs never need it

    if not _is_wide(data):
        # Ids and e-mail addresses would drown out the names.
        data = b",".join(field for field in _FIELD_BREAK.split(data) if not field.isascii())
    guesses = chardet.detect_all(
        data, ignore_threshold=True, include_encodings=choices, no_match_encoding=None
    )
    scores = {codecs.lookup(g["encoding"]).name: g["confidence"] for g in guesses if g["encoding"]}
    return max(scores, key=lambda name: scores[name] * _WEIGHTS.get(name, 1), default=choices[0])
