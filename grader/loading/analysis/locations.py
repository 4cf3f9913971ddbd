"""From a line number to the line as the student wrote it."""

from grader.core.record import Location, Source


class Locator:
    def __init__(self) -> None:
        self._lines: dict[str, list[str]] = {}

    def __call__(self, source: Source, line: int) -> Location:
        if source.name not in self._lines:
            self._lines[source.name] = source.text.split("\n")
        lines = self._lines[source.name]
        line = max(1, min(line, len(lines)))
        return Location(source.name, line, lines[line - 1][:400].strip())
