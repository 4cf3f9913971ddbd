"""What a worker says about shared objects may be forged."""

import contextlib

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.checking.display import show
from grader.checking.exceptions import as_raised
from grader.checking.handles import Origin, new_handle
from grader.checking.shared_objects import SharedObjects
from grader.core.errors import UsageError
from grader.worker.channel import ProtocolError
from grader.worker.wire import Opaque, Shared, pack, unpack

leaves = st.sampled_from(
    [None, True, 1.5, "Net", "", torch.ones(2), torch.ones(3).int(), np.ones(2), np.ones(1)]
)
kinds = st.sampled_from(["object", "array", "container", "output", "message", "pickle", "raised"])
names = st.sampled_from(["tensor", "array", "list", "new"])
forgeries = st.recursive(
    leaves,
    lambda part: (
        st.lists(part, max_size=3)
        | st.tuples(part, part, part)
        | st.builds(Shared, kinds, names, part)
        | st.builds(Shared, kinds, names, st.tuples(leaves, leaves, leaves))
    ),
    max_leaves=8,
)


def make_handle(type_name, classes):
    return new_handle(type_name, Origin(None, frozenset(), classes, type_name))


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(forgeries)
def test_a_forged_reply_is_refused_or_is_data(forged):
    kept = torch.zeros(2)
    own = {"tensor": torch.nn.Parameter(kept), "array": np.zeros(2), "list": [1]}
    shared = SharedObjects()
    for name, item in own.items():
        shared.table.add(name, item, is_data=True)
    with contextlib.suppress(ProtocolError, ValueError):
        reply = unpack(pack(forged))
        if isinstance(reply, Shared):
            assert "Shared" not in show(shared.decode(reply, make_handle, {}))
    assert not kept.any()
    list(shared.table.changed())  # the next call can still be made


@pytest.mark.parametrize("claim", ["torch:Tensor", "torch.nn.parameter:Parameter", "builtins:list"])
def test_a_handle_cannot_pass_for_data(claim):
    handle = make_handle("Tensor", [claim])
    assert not isinstance(handle, torch.Tensor | list)


def test_a_handle_is_what_older_checks_knew_as_opaque():
    handle = make_handle("Linear", ["torch.nn.modules.linear:Linear"])
    assert isinstance(handle, Opaque) and handle == Opaque("Linear") == handle
    assert handle and repr(handle) == "<Linear object>"


@pytest.mark.parametrize(
    "claim",
    ["grader.core.errors:UsageError", "builtins:KeyboardInterrupt", "builtins:StopIteration"],
)
def test_an_exception_cannot_end_the_grading_or_a_loop(claim):
    error = as_raised([claim], "text", Exception(), {})
    assert not isinstance(error, UsageError | KeyboardInterrupt | StopIteration)
