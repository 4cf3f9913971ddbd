"""The encoding of text that does not declare one: a CSV file, or the names in a zip."""

import codecs
import re

_EAST_ASIAN = ("gb18030", "cp932", "cp949", "big5hkscs")
SHEET_ENCODINGS = ("cp1252", "cp1250", "cp1251", *_EAST_ASIAN, "utf-16", "utf-16-le", "utf-16-be")
ZIP_ENCODINGS = ("cp437", *_EAST_ASIAN)

# A few names say little, so the commonest encodings win a close call.
_WEIGHTS = {"cp1252": 1.25, "cp437": 1.25, "gb18030": 1.25}
_SURE = 0.3  # chardet's confidence in a line of text; a name or two stay below it
_KOREAN_SURNAMES = "김이박최정강조윤장임한오서신권황안송류전홍고문양손배백허유남심노하"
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
    best = max(scores, key=lambda name: scores[name] * _WEIGHTS.get(name, 1), default=choices[0])
    is_close_call = best in ("cp949", "big5", "big5hkscs") and scores[best] < _SURE
    return "gb18030" if is_close_call and _may_be_chinese_names(data) else best


def _may_be_chinese_names(data: bytes) -> bool:
    """The bytes of a short Chinese name are often good Korean too, but seldom a Korean name."""
    as_korean = data.decode("cp949", "replace").split(",")
    if sum(name[:1] in _KOREAN_SURNAMES for name in as_korean) > len(as_korean) / 2:
        return False
    characters = re.sub(r"[ -~]", "", data.decode("gb18030", "replace"))
    common = characters.encode("gb2312", "ignore").decode("gb2312")
    return len(common) > 0.7 * len(characters)
