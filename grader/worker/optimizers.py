"""Imports what torch's first optimizer would, which takes longer than most exercises."""

import contextlib
import importlib

importlib.import_module("torch._dynamo")
with contextlib.suppress(ImportError):  # not in every version
    importlib.import_module("torch.profiler._cupti_monitor")
