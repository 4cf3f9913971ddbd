"""The encoding of text that does not declare one: a CSV file, or the names in a zip."""

import codecs


def likely_encoding(data: bytes, western: str) -> str:
    """Unicode, else what Chinese Windows writes, else what `western` Windows does."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if data.count(0) > len(data) // 4:
        return "utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be"
    if data.decode("utf-8", "ignore").encode() == data:
        return "utf-8"
    # An accent and the letter after it often pass for a rare Chinese character, not a common one.
    foreign = "".join(c for c in data.decode("gb18030", "replace") if not c.isascii())
    common = len(foreign.encode("gb2312", "ignore")) // 2
    return "gb18030" if "\ufffd" not in foreign and common > 0.7 * len(foreign) else western
