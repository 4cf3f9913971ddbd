"""`assert_same_module`: a student's `nn.Module` against the reference's, with the same weights."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from grader.checking.call_log import running
from grader.checking.display import leading_numbers, show
from grader.checking.failure import CheckFailed, Symptom
from grader.checking.inputs import Inputs
from grader.checking.student import Code
from grader.checking.toolkit.forms import SYMPTOM_VALUES, as_parts, expect
from grader.checking.toolkit.layouts import FUSED_PARTS, Layouts, Place, Shape, is_vector, places_of
from grader.checking.toolkit.matching import Search, Stage, with_values
from grader.checking.toolkit.module_behaviour import Comparison
from grader.checking.toolkit.tolerance import RTOL
from grader.checking.toolkit.values import assert_close
from grader.core.errors import AuthorError
from grader.core.phrase import Message
from grader.core.wording.toolkit import Misuse, Modules, Subject
from grader.worker import module_probes
from grader.worker.nested import arrays_in

Arguments = Sequence[Any] | Mapping[str, Any]
_SETTINGS = 20


def assert_same_module(
    student: Code,
    reference: Code,
    rng: Inputs,
    name: str,
    init: Arguments = (),
    inputs: Arguments = (),
    *,
    start: bool = True,
    rtol: float | None = None,
) -> None:
    """`name(*init)`, given the reference's weights, does with `inputs` what the reference does.

    Outputs, gradients and buffers are compared, in training and in evaluation mode. The student
    is free to name, order, transpose, fuse and split the parameters. With `start`, parameters
    such as a normalisation's gain must also start as the reference's do.
    """
    if isinstance(inputs, Tensor):
        inputs = (inputs,)
    ask_student, ask_reference = (_asker(code, name, init, inputs) for code in (student, reference))

    # All that is asked of the reference comes first, so that it cannot depend on the student.
    wanted = _outline_of_reference(ask_reference, name)
    shapes = wanted["shapes"]
    values = {key: random_values(rng, shape) for key, shape in shapes.items()}
    fill = _fill_for(shapes)
    filled = torch.full((sum(value.numel() for value in values.values()),), fill)
    flat = with_values(filled, places_of(shapes), values)
    staged = ask_reference(module_probes.stages, flat, fill, _placing_order(shapes))
    if staged["random"][False]:
        raise AuthorError(Misuse.RANDOM_OUTPUT(name=name))
    upstream = [rng.nonzero(*output.shape) for output in arrays_in(staged["output"])]
    wrt = [index for index, each in enumerate(arrays_in(inputs)) if _takes_gradient(each)]
    is_random = staged["random"][True]
    right = ask_reference(module_probes.behaviour, flat, wrt, upstream, is_random)

    found = ask_student(module_probes.outline)
    expect(found is not None, Modules.NOT_A_MODULE(name=name))
    _compare_counts(name, found, shapes)
    comparison = Comparison(name, right, shapes, found["shapes"], inputs, wrt, rtol)

    def observe(places: Mapping[str, Place]) -> Any:
        theirs = with_values(filled, places, values)
        return ask_student(module_probes.behaviour, theirs, wrt, upstream, is_random)

    def try_changes(current: Tensor, changes: list[Any], training: bool) -> Sequence[Any]:
        outputs = ask_student(module_probes.outputs_with, current, changes, training)
        return as_parts(outputs, len(changes))

    places = _obvious_places(found["shapes"], shapes)
    seen = None if places is None else observe(places)
    if places is None or (shapes and not comparison.outputs_agree(seen, is_random)):
        blank, *stages = _stages(staged["stages"], list(shapes))
        _compare_blank(name, blank, fill, filled, try_changes)
        settings = [int(each) for each in leading_numbers(init, _SETTINGS) if each % 1 == 0]
        settings += [each.shape[-1] for each in arrays_in(inputs) if each.ndim]
        search = Search(Layouts(found["shapes"], shapes, settings), values, filled, try_changes)
        places = search.run(stages)
        if places is None:
            raise _no_match(name, search, found["shapes"], shapes)
        seen = observe(places)
    comparison.compare(seen, places, is_random)
    if start:
        comparison.compare_start(found["starts"], wanted["starts"], places)


def _asker(code: Code, name: str, init: Arguments, inputs: Arguments) -> Callable[..., Any]:
    args, kwargs = ((), dict(init)) if isinstance(init, Mapping) else (init, {})

    def ask(experiment: Callable[..., Any], *extras: Any) -> Any:
        try:
            return code.probe(experiment, name, args, kwargs, inputs, *extras)
        finally:  # feedback would show only what the module was built with
            if log := running.get(None):
                log.inputs = log.inputs | _by_name(inputs)

    return ask


def _by_name(inputs: Arguments) -> dict[str, Any]:
    if isinstance(inputs, Mapping):
        return dict(inputs)
    return {f"input {number}": value for number, value in enumerate(inputs, 1)}


def _outline_of_reference(ask: Callable[..., Any], name: str) -> Any:
    outline = ask(module_probes.outline)
    if outline is None:
        raise AuthorError(Misuse.NOT_A_MODULE(name=name))
    if outline["random buffers"]:
        raise AuthorError(Misuse.RANDOM_BUFFER(name=name))
    return outline


def _fan_in(shape: Shape) -> int:
    return math.prod(shape[1:]) or 1


def random_values(rng: Inputs, shape: Shape) -> Tensor:
    """Of a size that keeps activations near one, where neither a softmax nor a tanh saturates."""
    if is_vector(shape):
        return 0.6 * rng.nonzero(*shape)
    return rng.tensor(*shape) / math.sqrt(_fan_in(shape))


def _fill_for(shapes: Mapping[str, Shape]) -> float:
    widest = max([4, *map(_fan_in, shapes.values())])
    return float(f"{widest**-0.5:.1g}")


def _placing_order(shapes: Mapping[str, Shape]) -> list[int]:
    """Matrices first: while they are all alike, most vectors could change places unseen.

    Within each kind, those that look fused come last, when few tensors are left to combine.
    """
    widths = {length for shape in shapes.values() for length in shape} - {1}
    fused_lengths = {width * parts for width in widths for parts in FUSED_PARTS}
    kinds = [(is_vector(shape), not fused_lengths.isdisjoint(shape)) for shape in shapes.values()]
    return sorted(range(len(shapes)), key=lambda index: (kinds[index], -index))


def _takes_gradient(array: Any) -> bool:
    """A mask, with its two values, does not: code may use it in ways that have no gradient."""
    if not (isinstance(array, Tensor) and array.is_floating_point()):
        return False
    return array.numel() <= 2 or len(torch.unique(array.detach())) > 2


def _compare_counts(name: str, found: Any, shapes: Mapping[str, Shape]) -> None:
    counts = [sum(map(math.prod, each.values())) for each in (found["shapes"], shapes)]
    phrase = Modules.COUNT_AND_UNLISTED if found["unlisted"] else Modules.COUNT
    if counts[0] != counts[1]:
        raise CheckFailed(
            phrase(name=name, actual=counts[0], expected=counts[1]),
            expected=show(list(shapes.values())),
            actual=show(found["shapes"]),
            symptom=Symptom(form=phrase(name=name, actual=counts[0], expected=counts[1])),
        )


def _obvious_places(
    theirs: Mapping[str, Shape], shapes: Mapping[str, Shape]
) -> dict[str, Place] | None:
    """By name or by order, which is right for most answers and spares the search."""
    places = places_of(theirs)
    if theirs == shapes:
        return places
    if list(theirs.values()) == list(shapes.values()):
        return dict(zip(shapes, places.values(), strict=True))
    return None


def _stages(replies: Sequence[Any], names: Sequence[str]) -> list[Stage]:
    stages = []
    for reply in replies:
        name = "" if reply["index"] is None else names[reply["index"]]
        stages.append(Stage(name, reply["training"], reply["output"], reply["noise"]))
    return stages


def _mode(stage: Stage) -> Message:
    return Subject.TRAINING() if stage.training else Subject.EVALUATION()


def _compare_blank(
    name: str, blank: Stage, fill: float, filled: Tensor, try_changes: Callable[..., Any]
) -> None:
    """A difference here cannot be a matter of layout."""
    no_change = (torch.zeros(0, dtype=torch.int64), torch.zeros(0))
    [output] = try_changes(filled, [no_change], blank.training)
    if blank.distance(output) > 1:
        what = Subject.BLANK_OUTPUT(name=name, mode=_mode(blank), fill=fill)
        assert_close(output, blank.output, what, rtol=min(blank.tolerance / 10, 1e-3))


def _no_match(
    name: str, search: Search, theirs: Mapping[str, Shape], shapes: Mapping[str, Shape]
) -> CheckFailed:
    if search.closest is None:
        message = Modules.NO_LAYOUT(name=name)
        wanted = show(list(shapes.values()))
        return CheckFailed(
            message, expected=wanted, actual=show(theirs), symptom=Symptom(form=message)
        )
    stage, output = search.closest
    values = tuple(leading_numbers(output, SYMPTOM_VALUES))
    return CheckFailed(
        Modules.NO_MATCH(name=name, mode=_mode(stage)),
        expected=show(stage.output),
        actual=show(output),
        symptom=Symptom(values=values, tolerance=RTOL),
    )
