"""Runs a submission's statements and the judge's experiments, and describes how they ended."""

import copy
import dis
import importlib.machinery
import marshal
import os
import pickle
import random
import re
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType, TracebackType
from typing import Any, Literal

import numpy.random  # NumPy would leave this to each worker
import torch
from torch.utils.data import DataLoader

from grader.worker import scratch
from grader.worker.exception_advice import advice_on
from grader.worker.messages import (
    MAX_FRAMES,
    MAX_TEXT,
    Call,
    Execute,
    Raised,
    Renew,
    Reply,
    Request,
    Returned,
    Setup,
)
from grader.worker.output import CapturedOutput
from grader.worker.trace import BackwardPasses
from grader.worker.wire import pack, unpack

_OUT_OF_MEMORY = re.compile(r"can't allocate memory|not enough memory|out of memory|bad_alloc")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_RAISE = dis.opmap["RAISE_VARARGS"]


class Runner:
    def __init__(self, setup: Setup, device: torch.device) -> None:
        self._is_simulated = setup.device == "sim"
        self._layout = setup.layout
        self._device = device
        self._folder = os.getcwd()
        self._output = CapturedOutput(setup.output_kb << 10)
        self._backward_passes = BackwardPasses()
        self._modules = _create_modules(setup.layout.modules, Path(self._folder))
        _load_data_in_this_process()

    def answer(self, request: Request) -> Reply:
        self._output.begin()
        self._backward_passes.reset()
        try:
            self.reset(request.seed if isinstance(request, Call) else 0)
            value = pack(self.run(request))
        except BaseException as error:
            return self._describe(request.serial, error)
        output = self._scrub(self._output.text())
        return Returned(request.serial, value, output, self._backward_passes.reused_graph)

    def run(self, request: Request) -> object:
        if isinstance(request, Renew):
            self._layout = request.layout
            scratch.empty(Path(self._folder))
            scratch.fill(Path(self._folder), self._layout.files)
            self._modules = _create_modules(self._layout.modules, Path(self._folder))
            return None
        if isinstance(request, Execute):
            exec(marshal.loads(request.code), vars(self._modules[request.module]))
            return None
        experiment = pickle.loads(request.experiment)
        args, kwargs = unpack(request.arguments, self._device)
        return experiment(self._modules[self._layout.main_module], *args, **kwargs)

    def reset(self, seed: int) -> None:
        """Undo the global settings that an earlier call may have left behind."""
        os.chdir(self._folder)
        torch.set_grad_enabled(True)
        torch.set_default_dtype(torch.float32)
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")
        random.seed(seed)
        numpy.random.seed(seed)
        if self._device.type == "cpu":
            torch.default_generator.manual_seed(seed)  # a tenth of the cost of seeding them all
        else:
            torch.manual_seed(seed)

    def _describe(self, serial: int, error: BaseException) -> Raised:
        entries: list[TracebackType] = []
        entry = error.__traceback__
        while entry:
            entries.append(entry)
            entry = entry.tb_next
        names = self._layout.source_names
        own = [entry for entry in entries if entry.tb_frame.f_code.co_filename in names]
        # torch raises NotImplementedError too; only the student's own `raise` means "to do".
        raised_here = own and own[-1] is entries[-1] and _stopped_at_raise(own[-1])
        try:
            text = str(error) + advice_on(error, own)
            text = self._scrub(text[: 10 * MAX_TEXT])[:MAX_TEXT]
        except Exception:
            text = ""
        return Raised(
            serial=serial,
            kind=self._scrub(type(error).__name__)[:MAX_TEXT],
            text=text,
            frames=[(e.tb_frame.f_code.co_filename, e.tb_lineno or 0) for e in own[-MAX_FRAMES:]],
            cause=self._cause(error, text, bool(raised_here)),
            backward_passes=self._backward_passes.count,
            output=self._scrub(self._output.text()),
        )

    def _cause(
        self, error: BaseException, text: str, raised_here: bool
    ) -> Literal["error", "todo", "memory", "device", "simulation"]:
        if isinstance(error, NotImplementedError) and raised_here:
            return "todo"
        if isinstance(error, MemoryError) or _OUT_OF_MEMORY.search(text):
            return "memory"
        if self._device.type == "cuda" and "CUDA error" in text:
            return "device"
        if self._is_simulated:
            from grader.worker.simulated import is_limit

            if is_limit(error):
                return "simulation"
        return "error"

    def _scrub(self, text: str) -> str:
        """Drop what differs from run to run, so that the record does not."""
        text = _ADDRESS.sub("", text.replace(self._folder, "."))
        return text.encode(errors="replace").decode()


def _stopped_at_raise(entry: TracebackType) -> bool:
    return entry.tb_frame.f_code.co_code[entry.tb_lasti] == _RAISE


def _create_modules(files: dict[str, str], folder: Path) -> dict[str, ModuleType]:
    modules: dict[str, ModuleType] = {}
    for name in sorted(files):
        path = folder / files[name]
        module = modules[name] = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        is_package = path.name == "__init__.py" or any(n.startswith(f"{name}.") for n in files)
        module.__spec__ = importlib.machinery.ModuleSpec(name, None, is_package=is_package)
        module.__package__ = module.__spec__.parent
        if is_package:
            module.__path__ = [str(path.parent)]
        parent, _, child = name.rpartition(".")
        if parent in modules:
            setattr(modules[parent], child, module)
    # Last, so that a file of the student's never hides a library.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    return modules


def _load_data_in_this_process() -> None:
    """A worker may start no process, so `num_workers` is honoured in name only."""
    iterate: Callable[[Any], Any] = DataLoader.__iter__

    def iterate_here(loader: Any) -> Any:
        if loader.num_workers:
            loader = copy.copy(loader)
            vars(loader).update(num_workers=0, timeout=0)
        return iterate(loader)

    DataLoader.__iter__ = iterate_here  # type: ignore[method-assign]
