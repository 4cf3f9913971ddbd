"""`assert_same_module`, on right modules in many styles and on wrong ones."""

from functools import partial

import module_zoo as zoo
import pytest
import torch
from in_process import InProcess, rng_of
from torch import nn

from grader import assert_same_module
from grader.checking.failure import CheckFailed
from grader.checking.toolkit import matching
from grader.core.errors import AuthorError

STYLES = [
    zoo.Separate,
    zoo.Shuffled,
    zoo.Matrices,
    zoo.Fused,
    zoo.FusedKeysFirst,
    zoo.Interleaved,
    zoo.FusedKeysAndValues,
    zoo.ListOfHeads,
    zoo.HeadAxis,
    zoo.HeadsLast,
    zoo.Builtin,
]


def compare(answer, right, init=(12, 3), shapes=((2, 5, 12),), seed=0, **options):
    rng = rng_of(seed)
    torch.manual_seed(seed)
    inputs = [1 + rng.tensor(*shape) for shape in shapes]
    student, reference = InProcess(M=answer), InProcess(M=right)
    assert_same_module(student, reference, rng, "M", init, inputs, **options)
    return student, reference


compare_on_images = partial(compare, init=(3,), shapes=[(4, 3, 5, 2)])


@pytest.mark.parametrize("right", [zoo.Separate, zoo.Fused, zoo.Interleaved])
@pytest.mark.parametrize("answer", STYLES)
def test_attention_in_any_layout_passes(answer, right):
    compare(answer, right, seed=STYLES.index(answer))


@pytest.mark.parametrize(
    ("answer", "right"),
    [(zoo.Fused, zoo.Separate), (zoo.ListOfHeads, zoo.Fused), (zoo.Matrices, zoo.HeadAxis)],
)
def test_a_transformer_block_takes_few_calls(answer, right):
    student, _ = compare(partial(zoo.Block, answer, backwards=True), partial(zoo.Block, right))
    assert len(student.questions) < 40


@pytest.mark.parametrize(
    ("flaw", "told"),
    [
        ("unscaled", "With every parameter set to 0.3, the output of `M` in training mode"),
        ("peeks", "With every parameter"),
        ("axis", "With every parameter"),
        ("view", "With every parameter"),
        ("merge", "With every parameter"),
        ("keys", "Either a formula differs, or the check cannot tell which parameter is which"),
        ("detached", "The gradient for the input"),
    ],
)
def test_no_mapping_saves_wrong_attention(flaw, told):
    for seed, style in enumerate([zoo.Separate, zoo.Fused]):
        with pytest.raises(CheckFailed, match=told):
            compare(partial(style, flaw=flaw), zoo.Separate, seed=seed)


@pytest.mark.parametrize("flaw", ["unscaled", "post-norm", "one norm", "relu"])
def test_no_mapping_saves_a_wrong_block(flaw):
    with pytest.raises(CheckFailed, match="output"):
        compare(partial(zoo.Block, zoo.Fused, flaw=flaw), partial(zoo.Block, zoo.Separate))


def test_a_mistake_has_one_symptom_in_every_layout():
    symptoms = []
    for style in (zoo.Separate, zoo.Interleaved, zoo.Matrices):
        with pytest.raises(CheckFailed) as caught:
            compare(partial(style, flaw="unscaled"), zoo.Separate)
        symptoms.append(caught.value.symptom.values)
    assert symptoms[1:] == [pytest.approx(symptoms[0], rel=1e-4)] * 2


def test_the_search_gives_up_at_its_bound(monkeypatch):
    monkeypatch.setattr(matching, "MAX_TRIES", 3)
    with pytest.raises(CheckFailed, match="cannot tell which parameter"):
        compare(zoo.Fused, zoo.Separate)


def test_the_reference_is_asked_the_same_whatever_the_student_does():
    questions = []
    for seed, style in enumerate([zoo.Separate, zoo.ListOfHeads]):
        rng, reference = rng_of(0), InProcess(M=zoo.Separate)
        torch.manual_seed(seed)
        assert_same_module(InProcess(M=style), reference, rng, "M", (12, 3), rng.tensor(2, 5, 12))
        questions.append(reference.questions)
    assert questions[0] == questions[1]


def test_normalisation_and_convolution_in_other_styles_pass():
    compare_on_images(zoo.BatchNorm, nn.BatchNorm2d)
    compare_on_images(nn.BatchNorm2d, zoo.BatchNorm)
    compare_on_images(partial(zoo.Residual, norm=zoo.BatchNorm, backwards=True), zoo.Residual)


@pytest.mark.parametrize(
    ("flaw", "told"),
    [
        ("no buffers", "keep `running_mean` in a buffer"),
        ("ignores mode", "changed its buffer `spread` in evaluation mode"),
        ("biased", "the buffer `spread` of `M` differs"),
        ("momentum", "the buffer `centre` of `M` differs"),
        ("graph", "attached to a graph"),
        ("detached", "The gradient for the input of `M` in training mode"),
        ("swapped", "In a new `M`, the parameter `beta`"),
        ("random gain", "`gamma` should always start with the same values"),
    ],
)
def test_wrong_normalisation_is_told_what_differs(flaw, told):
    with pytest.raises(CheckFailed, match=told):
        compare_on_images(partial(zoo.BatchNorm, flaw=flaw), nn.BatchNorm2d)


def test_a_task_may_leave_the_start_free():
    compare_on_images(partial(zoo.BatchNorm, flaw="random gain"), nn.BatchNorm2d, start=False)


def test_gates_in_another_order_and_joined_matrices_pass():
    cells = [zoo.LSTMCell, partial(nn.LSTMCell, bias=False)]
    for answer, right in (cells, cells[::-1]):
        rng = rng_of(0)
        inputs = rng.tensor(2, 3), (rng.tensor(2, 5), rng.tensor(2, 5))
        assert_same_module(InProcess(M=answer), InProcess(M=right), rng, "M", (3, 5), inputs)


def test_dropout_is_compared_in_evaluation_mode_and_must_act_in_training():
    block = partial(zoo.Block, zoo.Fused, dropout=0.2)
    compare(partial(block, backwards=True), block)
    with pytest.raises(CheckFailed, match="should give different outputs"):
        compare(partial(block, dropout=0), block)
    with pytest.raises(CheckFailed, match="in evaluation mode"):
        compare(partial(block, flaw="always drops"), block)
    with pytest.raises(AuthorError, match="random outputs in evaluation mode"):
        compare(block, partial(block, flaw="always drops"))


class Dropout(nn.Module):
    def __init__(self, p, kept=None, scale=None):
        super().__init__()
        self.kept, self.scale = kept or 1 - p, scale or 1 / (kept or 1 - p)

    def forward(self, x):
        return x * (torch.rand_like(x) < self.kept) * self.scale if self.training else x


def test_random_outputs_are_compared_on_average():
    for seed in range(5):
        compare(Dropout, nn.Dropout, init=(0.1,), shapes=[(2, 3)], seed=seed)
    with pytest.raises(CheckFailed, match=r"on average 0\.9 times as large"):
        compare(partial(Dropout, scale=1), nn.Dropout, init=(0.1,))
    with pytest.raises(CheckFailed, match="times as much as it should"):
        compare(partial(Dropout, kept=0.8), nn.Dropout, init=(0.1,))


def test_other_sizes_are_said_plainly():
    class InAList(nn.Module):
        def __init__(self, *sizes):
            super().__init__()
            self.layers = [nn.Linear(*sizes)]

    with pytest.raises(CheckFailed, match=r"should have 39 trainable numbers .*, but has 36"):
        compare(partial(nn.Linear, bias=False), nn.Linear)
    with pytest.raises(CheckFailed, match="ModuleList"):
        compare(InAList, nn.Linear)
    with pytest.raises(CheckFailed, match=r"should give an `nn.Module`"):
        compare(lambda *sizes: None, nn.Linear)


def test_lazy_layers_and_modules_without_parameters():
    compare(lambda _, outputs: nn.LazyLinear(outputs), nn.Linear)
    compare(partial(nn.ReLU, inplace=True), partial(nn.ReLU, inplace=True), init=())
    with pytest.raises(CheckFailed, match="changed its input"):
        compare(partial(nn.ReLU, inplace=True), nn.ReLU, init=())
