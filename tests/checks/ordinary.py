"""A course whose checks are written as one would write pytest tests."""

import textwrap

from grader.core.submission import Submission
from grader.judging.jobs import Job

RIGHT = """\
from collections import namedtuple

import numpy as np
import torch
from shapes import WIDTH
from torch import nn

n_params = 2 * WIDTH
Pair = namedtuple("Pair", "low high")


class ShapeError(ValueError):
    pass


class Norm(nn.Module):
    def __init__(self, width):
        super().__init__()
        if width < 1:
            raise ShapeError("the width must be positive")
        self.weight = nn.Parameter(torch.ones(width))
        self.bias = nn.Parameter(torch.zeros(width))
        self.register_buffer("running_mean", torch.zeros(width))
        self.momentum = 0.1

    def forward(self, x):
        mean = x.mean(0) if self.training else self.running_mean
        if self.training:
            self.running_mean.lerp_(mean.detach(), self.momentum)
        return (x - mean) * self.weight + self.bias


class SGD:
    def __init__(self, params, lr):
        self.groups = [{"params": list(params), "lr": lr}]

    def step(self):
        for group in self.groups:
            for p in group["params"]:
                p.data -= group["lr"] * p.grad


class Value:
    def __init__(self, data):
        self.data = data
        self.params = {"w": np.zeros(2)}

    def __add__(self, other):
        return Value(self.data + getattr(other, "data", other))

    def total(self):
        return self.params["w"].sum()

    @staticmethod
    def zero():
        return Value(0)


def square(x):
    return x * x


def count(n):
    yield from range(n)


def bounds(x):
    return Pair(min(x), max(x))


def apply(f, x):
    return f(x)


def scale_(x, state):
    x *= 2
    state["calls"] += 1


def noise(n):
    return torch.rand(n)


def relu_forward(x):
    return x.clamp(min=0)


def train(rows):
    train.calls = getattr(train, "calls", 0) + 1
    model = nn.Sequential(nn.Linear(WIDTH, 2), nn.ReLU(inplace=True), nn.Linear(2, 1))
    model.calls = train.calls
    return model.eval()
"""

_CHECKS = '''
import unittest

import numpy as np
import pytest
import torch
from common import centred
from shapes import WIDTH
from torch import nn

from grader import assert_close

pytestmark = pytest.mark.points(1)


def test_state(student, reference, rng):
    """Attributes, methods and modes."""
    x = rng.tensor(5, 3)
    mine, right = student.Norm(3), reference.Norm(3)
    for module in (mine, right):
        module.momentum = 0.5
        module(x)
        module.eval()
    assert isinstance(mine, nn.Module) and isinstance(mine, student.Norm)
    assert type(mine).__name__ == "Norm" and not hasattr(mine, "missing")
    assert torch.allclose(mine.running_mean, x.mean(0) / 2)
    assert_close(mine(x), right(x))


def test_gradients(student, reference, rng, device):
    """`backward` fills in the gradients of inputs and of parameters."""
    x, w, upstream = rng.tensor(5, 3), rng.tensor(3), rng.tensor(5, 3)
    found = []
    for code in (reference, student):
        module = code.Norm(3).to(device)
        module.weight.data.copy_(w)
        bias, leaf = module.bias, x.clone().requires_grad_()
        (code.square(module(2 * leaf)) * upstream).sum().backward()
        found.append([leaf.grad, module.weight.grad, bias.grad])
    assert_close(found[1], found[0])
    assert_close(found[1][2], (2 * centred(2 * x) * w * upstream).sum(0))


def test_gradcheck(student, rng):
    """torch's own test of a gradient."""
    x = rng.tensor(2, dtype=torch.float64).requires_grad_()
    assert torch.autograd.gradcheck(student.relu_forward, x)


def test_optimizer(student, rng):
    """An object keeps the parameters that it was given."""
    layer = nn.Linear(3, 1)
    before = layer.weight.detach().clone()
    optimizer = student.SGD(layer.parameters(), lr=0.1)
    optimizer.groups[0]["lr"] = 0.5
    layer(torch.ones(3)).sum().backward()
    optimizer.step()
    assert torch.allclose(layer.weight, before - 0.5)


def test_objects(student):
    """Operators, static methods, arrays within attributes, and a handle as an argument."""
    value = student.Value(2) + student.Value.zero() + 3
    value.params["w"][0] = 4
    assert value.data == 5
    assert value.total() == 4
    assert student.apply(lambda v: v.data, value) == 5


def test_iteration(student):
    """A generator."""
    assert list(student.count(3)) == [0, 1, 2]


def test_data(student):
    """Named tuples, sets, large numbers and dtypes."""
    assert student.bounds({3, 2**70}).high == 2**70
    assert student.apply(set, [1, 1]) == {1}
    assert student.apply(lambda dtype: torch.ones(1, dtype=dtype).dtype, torch.int8) is torch.int8


def test_value(student):
    """A plain assertion."""
    assert student.square(3) == 9


def test_difference(student):
    """Arithmetic on a result."""
    assert not student.square(4) - 16


def test_copies(student, rng):
    """A function cannot change the check's inputs."""
    x = rng.tensor(3).requires_grad_()
    assert_close(student.square(x), x * x)


def test_raises(student, reference):
    """Exceptions."""
    for code in (reference, student):
        with pytest.raises(ValueError, match="positive"):
            code.Norm(0)
    with pytest.raises(student.ShapeError):
        student.Norm(-1)


def test_any_exception(student):
    """Only an exception counts as one."""
    with pytest.raises(Exception):
        student.bounds([])


def test_variable(student):
    """A variable."""
    assert student.n_params == 2 * WIDTH


def forward_of(code, layer, x):
    return getattr(code, f"{layer}_forward")(centred(x))


def test_built_name(student, rng):
    """A name that is built in an experiment."""
    x = rng.tensor(4)
    assert np.allclose(student.run(forward_of, "relu", x), centred(x).relu())


HISTORY = {"calls": 0}


@pytest.mark.shared_state
def test_in_place(student):
    """Changes in place."""
    x = np.ones(2)
    student.scale_(x, HISTORY)
    assert x.tolist() == [2, 2] and HISTORY == {"calls": 1}


@pytest.mark.shared_state
def test_seed(student):
    """The check's seed."""
    torch.manual_seed(1)
    first, second = student.noise(3), student.noise(3)
    torch.manual_seed(1)
    assert torch.equal(student.noise(3), first)
    assert not torch.equal(first, second)
    assert torch.equal(first, torch.rand(3))


@pytest.fixture(scope="module")
def models(student, reference, rng):
    rows = rng.tensor(4, WIDTH)
    return student.train(rows), reference.train(rows), rows


def test_layers(models):
    """Length and indexing."""
    model, right, rows = models
    assert len(model) == len(right) and isinstance(model[1], nn.ReLU)
    assert sum(p.numel() for p in model.parameters()) == 11
    assert model(rows).shape == right(rows).shape


def test_between(student):
    """Runs between two checks that share a fixture."""
    assert student.square(5) == 25


def test_trained_once(models):
    """The model is trained once."""
    model, right, rows = models
    model.load_state_dict(right.state_dict())
    x = rows
    for layer in model:
        x = layer(x)
    assert_close(x, right(rows))
    with torch.no_grad():
        assert not model(rows).requires_grad
    assert model.calls == 1


class TestFirst(unittest.TestCase):
    @pytest.fixture(autouse=True)
    def take(self, student):
        self.student = student

    def test_case(self):
        """A unittest class."""
        self.assertEqual(self.student.square(-2), 4)
        for x in (-7, 8):
            with self.subTest(x=x):
                self.assertEqual(self.student.square(x), x * x)
        with self.assertRaises(TypeError):
            self.student.square(None)


class TestSecond:
    def test_case(self, student):
        """Another class, with a check of the same name."""
        assert 1 == student.square(-1)
'''

_FILES = {
    "exercises/course.yaml": "format: 1\ntitle: Ordinary\n",
    "exercises/common.py": "def centred(x):\n    return x - x.mean(0)\n",
    "exercises/lab-2/README.md": "Write them.\n",
    "exercises/lab-2/exercise.yaml": """
        title: Ordinary
        required: [n_params, ShapeError(), Norm(width), "SGD(params, lr)", Value(data), square(x),
          count(n), bounds(x), "apply(f, x)", "scale_(x, state)", noise(n), relu_forward(x),
          train(rows)]
        limits: {cpu_seconds: 1}
        """,
    "exercises/lab-2/lab-2.py": "n_params = ...\n",
    "exercises/lab-2/provided/shapes.py": "WIDTH = 3\n",
    "exercises/lab-2/test_lab-2.py": _CHECKS,
    "solutions/lab-2/lab-2.py": "import beside\nassert open('model.pt').read() == 'w'\n"
    + RIGHT.replace("2 * WIDTH", "beside.TWO * WIDTH"),
    "solutions/lab-2/beside.py": "TWO = 2\n",
    "solutions/lab-2/model.pt": "w",
    "solutions/lab-2/mistakes.py": """
        from grader import Mistake, Variant

        MISTAKES = [
            Mistake("summed", Variant("Norm", {"mean.detach()": "x.sum(0).detach()"}), says="No."),
        ]
        """,
}


def write_files(root, files):
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
    return root


def write_course(root):
    return write_files(root, _FILES)


def job(*changes, beside=None, **fields):
    """The right answer, with each pair of `changes` replaced."""
    source = RIGHT
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    files = {name: text.encode() for name, text in {"lab-2.py": source, **(beside or {})}.items()}
    submission = Submission(files, "lab-2.py")
    return Job(exercise="lab-2", submission=submission, **{"search": False} | fields)


def not_passed(record):
    assert record.status == "graded", record.message
    return {check.id: check for check in record.checks if check.status != "passed"}
