"""Runs the toolkit without workers, so that many seeds are cheap. Values still cross the wire."""

import inspect
from types import SimpleNamespace

import torch

from grader import Inputs
from grader.checking.call_log import CallLog, running
from grader.checking.inputs import derive_seed
from grader.worker.wire import pack, unpack


def rng_of(seed):
    return Inputs(derive_seed(seed))


class InProcess:
    """Stands for `student` or `reference`. Within `with`, it is the running check's student."""

    def __init__(self, **names):
        self.code = SimpleNamespace(**names)
        self.outcome = CallLog("test")
        self.questions = []

    def __enter__(self):
        self._token = running.set(self.outcome)
        return self

    def __exit__(self, *details):
        running.reset(self._token)

    def __getattr__(self, name):
        return lambda *args: self.call(name, *args)

    def call(self, name, *args):
        return self.probe(lambda code, name, args, _: getattr(code, name)(*args), name, args, {})

    def probe(self, experiment, name, args, kwargs, *extras):
        self.outcome.inputs = dict(enumerate(args))
        self.questions.append(pack((name, list(args), kwargs, *extras), trusted=True))
        arguments = unpack(self.questions[-1], torch.device("cpu"))
        return unpack(pack(experiment(self.code, *arguments)))

    def parameter(self, name, position):
        return list(inspect.signature(getattr(self.code, name)).parameters)[position]
