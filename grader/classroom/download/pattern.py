"""Any other layout, described by a pattern such as `hw3_{student}_attempt_{time}_{file}`."""

import re
from collections.abc import Iterator
from datetime import tzinfo

from grader.classroom.download.model import Download, stem_of
from grader.classroom.gradebook.events import Stray
from grader.classroom.gradebook.model import Account
from grader.core.errors import UsageError
from grader.intake.tree import Item

_FIELDS = ("student", "name", "time", "file")


def read_pattern(folder: Item, pattern: str, zone: tzinfo | None) -> Download | None:
    """None if nothing in `folder` matches."""
    download = Download(f"the pattern {pattern}", zone)
    for item, fields in _matches(folder, _compile(pattern), {}, download.strays):
        moment = download.read_time(fields.get("time", ""), item.path)
        if "time" in fields and moment is None:
            raise UsageError(f"{download.notices[-1]} Correct {{time}} in --pattern.")
        # The folders above, which may be named for an exercise, keep equal names apart.
        name = fields.get("file") or item.path.removeprefix(folder.path).lstrip("/")
        download.add(Account(fields["student"], fields.get("name", "")), name, item, moment)
    return download if download.hand_ins else None


def _compile(pattern: str) -> list[re.Pattern[str]]:
    """One expression for each level of folders."""
    fields = re.findall(r"\{(.*?)\}", pattern)
    if "student" not in fields or len(set(fields) & set(_FIELDS)) < len(fields):
        raise UsageError(
            f"--pattern {pattern!r} needs {{student}}, and may have {{name}}, {{time}}, {{file}} "
            "and *. Each name may stand once."
        )

    def translate(piece: str) -> str:
        if piece == "*":
            return ".*?"
        return f"(?P<{piece[1:-1]}>.+?)" if re.fullmatch(r"\{.*\}", piece) else re.escape(piece)

    levels = (re.split(r"(\{.*?\}|\*)", level) for level in pattern.strip("/").split("/"))
    return [re.compile("".join(map(translate, pieces)), re.DOTALL) for pieces in levels]


def _matches(
    folder: Item, levels: list[re.Pattern[str]], above: dict[str, str], strays: list[Stray]
) -> Iterator[tuple[Item, dict[str, str]]]:
    level, *deeper = levels
    for item in folder.children():
        # `hw-{student}` should find alice in hw-alice.py, and not alice.py.
        found = None if "file" in level.groupindex else level.fullmatch(stem_of(item))
        found = found or level.fullmatch(item.name)
        if not found or item.name.startswith(".") or (deeper and not item.is_folder):
            strays.append(Stray(item.path))
        elif deeper:
            yield from _matches(item, deeper, above | found.groupdict(), strays)
        else:
            yield item, above | found.groupdict()
