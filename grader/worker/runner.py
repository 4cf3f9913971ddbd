"""Answers the judge's requests: loads a submission, and runs experiments beside it."""

import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import torch
from msgspec.structs import replace

from grader.worker import exceptions, leniency, scratch, surroundings
from grader.worker.file_watch import FileWatch
from grader.worker.forbidden import CallWatch
from grader.worker.messages import (
    MAX_SIGHTINGS,
    Call,
    ForbiddenCall,
    Load,
    Loaded,
    Raised,
    Reply,
    Returned,
    Setup,
)
from grader.worker.objects import Exchange, noting_names
from grader.worker.output import CapturedOutput
from grader.worker.program import ANSWER
from grader.worker.sharing import Table
from grader.worker.surroundings import ProcessSettings
from grader.worker.top_level import TopLevel
from grader.worker.trace import BackwardPasses


class Runner:
    def __init__(self, setup: Setup, device: torch.device) -> None:
        self._device = device
        self._device_name = "sim" if setup.device == "sim" else device.type
        self._folder = os.getcwd()
        self._output = CapturedOutput(setup.output_kb << 10)
        self._backward_passes = BackwardPasses()
        self._initial_settings = self._settings = ProcessSettings.current()
        self._answer = ModuleType(ANSWER)
        self._sources: frozenset[str] = frozenset()
        self._calls = CallWatch([], (), ())
        self._files: FileWatch | None = None
        self._shared = Table(weak=False)
        self._required: list[str] = []
        self._taken: set[str] = set()
        surroundings.prepare_process()
        leniency.install()
        sys.path.append(self._folder)  # last, so that a file of the student's hides no library

    def load(self, load: Load, on_step: Callable[[int], None]) -> Loaded:
        """Forget the program that was loaded, if there is one, and take this one."""
        self._output.begin()
        self._settings = self._initial_settings
        self.reset(0)
        if load.files is not None:
            scratch.empty(Path(self._folder))
            scratch.fill(Path(self._folder), load.files)
        sys.argv = [load.modules[ANSWER]]
        self._sources = load.source_names
        self._required = load.required
        self._shared = Table(weak=False)
        self._calls = CallWatch(load.rules, load.modules, load.source_names)
        if load.assumptions and load.assumptions.words:
            self._files = FileWatch(load.assumptions.words, load.handed_in)
        failed: dict[int, Raised] = {}

        def on_error(index: int, error: BaseException) -> None:
            if index not in failed and len(failed) < MAX_SIGHTINGS:
                failed[index] = self._describe(error)

        top_level = TopLevel(load, on_step, on_error)
        self._answer = top_level.run()
        self._calls.is_checking = True
        left_behind = ProcessSettings.current()
        if load.keeps_settings:
            self._settings = left_behind
        return Loaded(
            serial=load.serial,
            failed=failed,
            lenient=top_level.lenient_steps[:MAX_SIGHTINGS],
            kept_functions=top_level.kept_functions[:MAX_SIGHTINGS],
            changed_settings=left_behind.differences(self._initial_settings),
            assumptions_hold=top_level.assumptions_hold and not self._missed_a_file(),
            forbidden=self._forbidden_definitions(load),
        )

    def answer(self, call: Call) -> Reply:
        self._output.begin()
        self._backward_passes.reset()
        reply: Reply
        try:
            exchange = self.begin(call)
            value = exchange.result(self.run(call, exchange))
            reply = Returned(value=value, reused_graph=self._backward_passes.reused_graph)
        except BaseException as error:
            reply = replace(self._describe(error), backward_passes=self._backward_passes.count)
        return replace(
            reply,
            serial=call.serial,
            output=exceptions.scrub(self._output.text(), self._folder),
            forbidden=self._calls.take_seen()[:MAX_SIGHTINGS],
            missed_a_file=self._missed_a_file(),
            took=[name for name in self._required if name in self._taken][:MAX_SIGHTINGS],
        )

    def begin(self, call: Call) -> Exchange:
        self._taken = set()
        if not call.terms.continues:
            self.reset(call.seed)
        return Exchange(call, self._shared, self._answer, self._device)

    def run(self, call: Call, exchange: Exchange) -> object:
        experiment = pickle.loads(call.experiment)
        args, kwargs = exchange.arguments()
        if not call.terms.notes_names:
            return experiment(self._answer, *args, **kwargs)
        with noting_names(self._answer, self._taken):
            return experiment(self._answer, *args, **kwargs)

    def reset(self, seed: int) -> None:
        """Undo the global settings that an earlier call may have left behind."""
        self._settings.apply()
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")
        surroundings.seed_everything(seed, self._device)

    def _describe(self, error: BaseException) -> Raised:
        return exceptions.describe(error, self._sources, self._folder, self._device_name)

    def _missed_a_file(self) -> bool:
        return bool(self._files and self._files.has_suspect)

    def _forbidden_definitions(self, load: Load) -> dict[str, list[ForbiddenCall]]:
        """The required names that are a forbidden function themselves, or a subclass of one."""
        found = {}
        for name in load.required if load.rules else ():
            breaches = self._calls.breaches(vars(self._answer).get(name))
            found[name] = [ForbiddenCall(rule, used, ()) for rule, used in breaches]
        return found
