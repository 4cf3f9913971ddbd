"""The reply decoder takes anything, and yields plain data or a ProtocolError."""

import contextlib

import msgspec
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from grader.checking.display import show
from grader.checking.toolkit.values import is_close
from grader.worker.channel import ProtocolError
from grader.worker.messages import Packed
from grader.worker.wire import Opaque, pack, unpack

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
plain = st.none() | st.booleans() | st.integers(-(2**62), 2**62) | st.floats() | st.text(max_size=5)
numbers = arrays.arrays(
    st.sampled_from(["float32", "float64", "int64", "bool"]),
    arrays.array_shapes(min_dims=0, min_side=0, max_side=3),
)
values = st.recursive(
    plain | numbers | numbers.map(torch.tensor),
    lambda part: (
        st.lists(part) | st.tuples(part, part) | st.dictionaries(st.text(max_size=3), part)
    ),
    max_leaves=6,
)
shapes = st.lists(st.sampled_from([0, 1, 2, -1, 2**31, 2**62, 1.0, True]), max_size=3)
dtypes = st.sampled_from(["torch.float32", "torch.bool", "torch.complex64", "int8", "object"])
forgeries = st.recursive(
    plain
    | st.tuples(st.just("tensor"), dtypes, shapes, st.integers(-1, 1), st.booleans(), st.text())
    | st.tuples(st.just("array"), dtypes, shapes, st.integers(-1, 1)),
    lambda part: st.tuples(st.sampled_from(["list", "tuple", "dict", "opaque"]), st.lists(part)),
    max_leaves=6,
)


def use(packed):
    """Whatever is decoded can be shown and compared, and is not right by accident."""
    with contextlib.suppress(ProtocolError):
        value = unpack(packed)
        assert len(show(value)) < 1000
        assert not is_close(value, torch.tensor([1234.5, 6.7]))


@seeded
@given(values)
def test_data_survives_the_trip(value):
    packed = pack(value)
    assert pack(unpack(packed)) == packed
    assert show(unpack(packed)) == show(value)


@seeded
@given(forgeries, st.binary(min_size=16, max_size=32))
def test_forged_trees(tree, data):
    use(Packed(msgspec.msgpack.encode(tree), data))


@seeded
@given(values, st.integers(0, 200), st.binary(max_size=3))
def test_damaged_bytes(value, position, noise):
    packed = pack(value)
    position %= len(packed.tree)
    use(Packed(packed.tree[:position] + noise + packed.tree[position + 1 :], packed.arrays))


def test_deep_nesting_is_refused():
    with pytest.raises(ProtocolError):
        unpack(Packed(b"\x91" * 100_000 + b"\x01", b""))


def test_objects_do_not_cross():
    assert unpack(pack([torch.nn.Linear(1, 1), np.array([object()])])) == [
        Opaque("Linear"),
        Opaque("ndarray"),
    ]
