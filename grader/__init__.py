"""A pytest-style autograder for PyTorch exercises. These names are its whole API."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from grader.checking.inputs import Inputs as Inputs
    from grader.checking.student import Code as Code
    from grader.checking.toolkit.calls import assert_backward as assert_backward
    from grader.checking.toolkit.calls import assert_finite_differences as assert_finite_differences
    from grader.checking.toolkit.calls import assert_gradients as assert_gradients
    from grader.checking.toolkit.calls import assert_unchanged as assert_unchanged
    from grader.checking.toolkit.contract import assert_training as assert_training
    from grader.checking.toolkit.forms import as_number as as_number
    from grader.checking.toolkit.forms import as_numbers as as_numbers
    from grader.checking.toolkit.forms import as_parts as as_parts
    from grader.checking.toolkit.forms import as_tensor as as_tensor
    from grader.checking.toolkit.forms import expect as expect
    from grader.checking.toolkit.modules import assert_same_module as assert_same_module
    from grader.checking.toolkit.scores import assert_at_least as assert_at_least
    from grader.checking.toolkit.scores import assert_score as assert_score
    from grader.checking.toolkit.scores import assert_tiers as assert_tiers
    from grader.checking.toolkit.training import assert_converges as assert_converges
    from grader.checking.toolkit.training import assert_same_run as assert_same_run
    from grader.checking.toolkit.training import show_curves as show_curves
    from grader.checking.toolkit.values import assert_close as assert_close
    from grader.checking.toolkit.values import is_close as is_close
    from grader.course.mistakes import Mistake as Mistake
    from grader.course.mistakes import Variant as Variant
    from grader.student.notebook import check as check
    from grader.worker.probes import Spy as Spy
    from grader.worker.probes import describe_figure as describe_figure
    from grader.worker.probes import linear as linear
    from grader.worker.trace import Trace as Trace

# Imported on first use: pytest loads this package in every run, and most of it needs torch.
_EXPORTS = {
    "checking.inputs": "Inputs",
    "checking.student": "Code",
    "checking.toolkit.calls": (
        "assert_backward assert_finite_differences assert_gradients assert_unchanged"
    ),
    "checking.toolkit.contract": "assert_training",
    "checking.toolkit.forms": "as_number as_numbers as_parts as_tensor expect",
    "checking.toolkit.modules": "assert_same_module",
    "checking.toolkit.scores": "assert_at_least assert_score assert_tiers",
    "checking.toolkit.training": "assert_converges assert_same_run show_curves",
    "checking.toolkit.values": "assert_close is_close",
    "course.mistakes": "Mistake Variant",
    "student.notebook": "check",
    "worker.probes": "Spy describe_figure linear",
    "worker.trace": "Trace",
}
__all__ = [name for names in _EXPORTS.values() for name in names.split()]


def __getattr__(name: str) -> Any:
    for module, names in _EXPORTS.items():
        if name in names.split():
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
