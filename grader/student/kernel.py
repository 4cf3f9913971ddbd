"""What IPython and the notebook's front end tell about the session."""

import ast
import json
import os
import warnings
from pathlib import Path
from typing import Any

from grader.core.source.parse import COMPILE_ERRORS
from grader.student.kernel_history import History, Run


class Kernel:
    """Notes which cell each run comes from, which IPython's own history does not."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._cell_ids: dict[int, str | None] = {}
        self._deleted: set[str] = set()
        self._note_request(len(self._typed) - 1)  # the cell that imports the grader
        shell.events.register("pre_run_cell", self._before_cell)

    @property
    def _typed(self) -> list[str]:
        return list(self._shell.history_manager.input_hist_raw)

    def _before_cell(self, info: Any) -> None:
        if info.store_history:
            self._note_request(len(self._typed))

    def _note_request(self, count: int) -> None:
        request = getattr(self._shell, "parent_header", None) or {}
        metadata = request.get("metadata") or {}
        cell_id = metadata.get("cellId") or metadata.get("colab", {}).get("cell_id")
        self._cell_ids[count] = cell_id
        self._deleted.update(metadata.get("deletedCells") or ())
        self._deleted.discard(cell_id)  # deleting it was undone

    def history(self) -> History:
        self._learn_ids_by_text()
        manager = self._shell.history_manager
        failures = getattr(manager, "exceptions", {})  # from IPython 9
        runs = []
        for count, typed in enumerate(self._typed[1:], 1):
            has_failed = count in failures or not _parses(manager.input_hist_parsed[count])
            runs.append(Run(count, typed, self._cell_ids.get(count), has_failed))
        return History(runs, self._deleted)

    def _learn_ids_by_text(self) -> None:
        """Runs from before the grader was imported have no id, but their text may give it away."""
        typed = self._typed
        ids = {typed[n].strip(): id for n, id in self._cell_ids.items() if id and n < len(typed)}
        saved = _ids_by_text(self.saved_notebook())
        if set(saved.values()) & set(ids.values()):  # VS Code sends other ids than it saves
            ids = saved | ids
        for count, text in enumerate(typed):
            self._cell_ids[count] = self._cell_ids.get(count) or ids.get(text.strip())

    def saved_notebook(self) -> Path | None:
        """The notebook's file, where VS Code or Jupyter names it."""
        names = self._shell.user_ns
        named = names.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME") or ""
        # Older servers give the path from their own root. A kernel starts beside its notebook.
        for path in (Path(named), Path(Path(named).name)):
            if path.suffix == ".ipynb" and os.path.isfile(path):
                return path
        return None


def _ids_by_text(notebook: Path | None) -> dict[str, str]:
    try:
        cells = json.loads(notebook.read_bytes())["cells"] if notebook else []
        return {"".join(cell["source"]).strip(): cell["id"] for cell in cells}
    except (OSError, ValueError, LookupError, TypeError):
        return {}  # an older format has no ids


def _parses(python: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(python)
    except COMPILE_ERRORS:
        return False
    return True
