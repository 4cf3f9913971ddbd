"""The judge's end of what it shares with one worker, and the decoding of replies that name it."""

from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from torch import Tensor

from grader.checking.call_log import CallLog
from grader.checking.handles import Handle
from grader.worker.sharing import Table, substitute, update_container
from grader.worker.wire import Shared

# `m.a.data.copy_(m.b.data)` changes a tensor that nothing holds by then.
_RECENT_ARRAYS = 16

MakeHandle = Callable[[str, list[str]], Handle]


class SharedObjects:
    """Each lasts as long as it is in use, and no longer than the check or fixture that got it."""

    def __init__(self) -> None:
        self.table = Table(weak=True)
        self._recent: deque[object] = deque(maxlen=_RECENT_ARRAYS)
        self._unsent: list[object] = []

    def alive(self) -> list[str]:
        """Call it once the changes have been packed."""
        self._unsent = []
        names = self.table.names()
        self.table.keep_only(set(names))
        return names

    def hold_until_next_call(self, items: Iterable[object]) -> None:
        self._unsent += items

    def forget(self, names: Iterable[str]) -> None:
        self.table.keep_only(set(self.table.names()).difference(names))

    def lose_all(self) -> None:
        """The worker has ended."""
        for name in self.table.names():
            item = self.table.get(name)
            if isinstance(item, Handle):
                item.__origin__.is_lost = True
        self.table.keep_only(set())

    def end_with(self, log: CallLog, names: set[str]) -> None:
        def end() -> None:
            self._recent.clear()
            self.forget(names)

        log.at_end.append(end)
        log.has_objects = True

    def decode(
        self, message: Shared, make_handle: MakeHandle, outputs: dict[Shared, Tensor]
    ) -> Any:
        """The value of a reply, after taking its changes. Raises ValueError if it is forged."""

        def resolve(shared: Shared) -> Any:
            if shared.kind == "object":
                return self._handle(shared, make_handle)
            if shared.kind in ("array", "container"):
                item = self.table.merge(shared, resolve)
                self._recent.append(item)
                self._unsent.append(item)
                return item
            if shared in outputs:
                return outputs[shared]
            raise ValueError("an unknown placeholder")

        try:
            _, value = substitute(message.state, resolve)
        except (TypeError, RuntimeError, AttributeError) as error:
            raise ValueError("a malformed placeholder") from error
        return value

    def _handle(self, shared: Shared, make_handle: MakeHandle) -> Handle:
        known = self.table.get(shared.name)
        if isinstance(known, Handle):
            return known
        type_name, classes = shared.state
        is_text = isinstance(classes, list) and all(isinstance(name, str) for name in classes)
        if not (is_text and isinstance(type_name, str) and type_name[:80].isidentifier()):
            raise ValueError("a malformed handle")
        handle = make_handle(type_name[:80], classes[:20])
        self.table.add(shared.name, handle, is_data=False)
        return handle


def undo_at_end(log: CallLog, item: Any) -> None:
    """What one submission did to a value of the checks must not be there for the next."""
    if isinstance(item, Tensor):
        data, grad, requires_grad = item.data, item.grad, item.requires_grad

        def undo() -> None:
            item.grad, item.data = None, data
            item.requires_grad_(requires_grad).grad = grad

        log.at_end.append(undo)
    elif isinstance(item, np.ndarray):
        if item.flags.writeable:
            log.at_end.append(partial(np.copyto, item, item.copy()))
    else:
        log.at_end.append(partial(update_container, item, _structure(item)))


def _structure(item: Any) -> Any:
    if isinstance(item, dict):
        return {key: _structure(part) for key, part in item.items()}
    if isinstance(item, list):
        return [_structure(part) for part in item]
    return item
