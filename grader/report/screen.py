"""Lines for a terminal, gathered first so that their height is known before they are shown."""

import math
from collections.abc import Sequence

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.text import Text

from grader.report.excerpt import CodeLine, Role
from grader.report.text import code_spans, printable

MAX_WIDTH = 100
LABEL_WIDTH = 12

_SIGNS: dict[Role, str] = {"context": " ", "marked": ">", "removed": "-", "added": "+"}
_STYLES: dict[Role, str] = {"context": "", "marked": "bold", "removed": "red", "added": "green"}


class Screen:
    """A record's strings enter through `plain` or `prose` only, which make them safe to print."""

    def __init__(self, console: Console) -> None:
        self.width = min(console.width, MAX_WIDTH)
        self._console = console
        self._lines: list[Text] = []

    @property
    def height(self) -> int:
        """The rows that it fills, with the lines that the terminal itself wraps."""
        return sum(math.ceil(line.cell_len / self._console.width) or 1 for line in self._lines)

    def plain(self, text: str, style: str = "") -> Text:
        encoding = self._console.encoding
        return Text(printable(text).encode(encoding, "backslashreplace").decode(encoding), style)

    def prose(self, message: str, style: str = "") -> Text:
        # The backticks stay, because in a pipe nothing else sets code apart.
        return Text(style=style).join(
            self.plain(f"`{piece}`", "cyan") if is_code else self.plain(piece)
            for piece, is_code in code_spans(message)
        )

    def write(self, body: Text, lead: Text | None = None) -> None:
        """Wrap `body` to the right of `lead`, so that no line of it can pose as one of ours."""
        lead = lead or Text()
        room = max(self.width - lead.cell_len, 10)
        for part in body.wrap(self._console, room, overflow="fold", tab_size=4):
            line = Text.assemble(lead, part)
            line.rstrip()
            self._lines.append(line)
            lead = Text(" " * lead.cell_len)

    def write_indented(self, body: Text) -> None:
        self.write(body, Text("  "))

    def write_row(self, label: str, body: Text) -> None:
        """A line of the table under a failure."""
        self.write(body, self.row_label(label))

    def row_label(self, label: str) -> Text:
        return self.plain(f"  {label} ".ljust(LABEL_WIDTH), "dim")

    def write_command(self, lead: Text, command: str) -> None:
        """A command or a path is never wrapped, since it has to survive being copied."""
        self._lines.append(Text.assemble(lead, self.plain(command)))

    def write_code(self, lines: Sequence[CodeLine]) -> None:
        digits = max((len(str(line.number or "")) for line in lines), default=0)
        room = max(self.width - digits - len("  >  | "), 10)
        for line in lines:
            style = "bold red" if line.role == "marked" else _STYLES[line.role] or "dim"
            gutter = Text(f"  {_SIGNS[line.role]} {line.number or '':>{digits}} | ", style)
            text = self.plain(line.text, _STYLES[line.role])
            if line.role == "context" and text.cell_len > room:
                text.truncate(room - len("..."))
                text.append("...")
            if line.caret is None:
                self.write(text, gutter)
            else:
                self._write_with_caret(text, line.caret, gutter, room)

    def _write_with_caret(self, text: Text, caret: int, gutter: Text, room: int) -> None:
        """Of a long line, show the part in which the caret lies."""
        if caret >= room:
            left_out = chop_cells(text.plain, caret - room * 3 // 4)[0]
            text = Text("...") + text[len(left_out) :]
            caret += len("...") - cell_len(left_out)
        text.truncate(room)
        self._lines.append(Text.assemble(gutter, text))
        below = Text("| ".rjust(gutter.cell_len), "dim")
        self._lines.append(Text.assemble(below, " " * caret, ("^", "bold red")))

    def gap(self) -> None:
        if not self._lines or self._lines[-1]:
            self._lines.append(Text())

    def flush(self) -> None:
        while self._lines and not self._lines[-1]:
            self._lines.pop()
        if self._lines:
            self._console.print(Text("\n").join(self._lines), soft_wrap=True)
