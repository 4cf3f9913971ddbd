"""Short text for values, and the numbers inside them."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import torch

from grader.core.phrase import Message
from grader.core.wording.toolkit import Kind, Shown

_MAX_ITEMS = 8
_MAX_CHARACTERS = 700
_BRIEF_CHARACTERS = 30


def show(value: object) -> str:
    text = _show(value, depth=0)
    return text if len(text) <= _MAX_CHARACTERS else text[:_MAX_CHARACTERS] + " ..."


def _show(value: Any, depth: int) -> str:
    if isinstance(value, float):
        return repr(float(f"{value:.6g}"))
    if isinstance(value, torch.Tensor | np.ndarray):
        return _show_array(value)
    if not isinstance(value, list | tuple | dict):
        return repr(value)
    if depth > 2:
        return "..."
    parts = [
        f"{_show(item, depth + 1)}: {_show(value[item], depth + 1)}"
        if isinstance(value, dict)
        else _show(item, depth + 1)
        for item in islice(value, _MAX_ITEMS)
    ]
    if len(value) > _MAX_ITEMS:
        parts.append(Shown.IN_ALL(count=len(value)))
    elif isinstance(value, tuple) and len(value) == 1:
        parts[0] += ","
    if isinstance(value, dict):
        return "{" + ", ".join(parts) + "}"
    brackets = "[]" if isinstance(value, list) else "()"
    return brackets[0] + ", ".join(parts) + brackets[1]


def brief(value: object) -> str:
    """A value in a few characters: an array by its shape, a long container by its length."""
    if isinstance(value, torch.Tensor | np.ndarray):
        kind = "tensor" if isinstance(value, torch.Tensor) else "array"
        if value.ndim == 0:
            return f"{kind}({show(value.item())})"
        dtype = "" if "float" in dtype_name(value) else dtype_name(value)
        return f"{kind} {tuple(value.shape)} {dtype}".strip()
    if not isinstance(value, int | float | str | list | tuple | dict | None):
        return _type_name(value)
    text = show(value)
    if len(text) <= _BRIEF_CHARACTERS:
        return text
    if isinstance(value, list | tuple | dict):
        return str(Shown.LONG(kind=type(value).__name__, count=len(value)))
    return text[: _BRIEF_CHARACTERS - 3] + "..."


def _show_array(value: torch.Tensor | np.ndarray[Any, Any]) -> str:
    kind = "tensor" if isinstance(value, torch.Tensor) else "array"
    details = [f"shape {tuple(value.shape)}"] if value.ndim else []
    if (dtype := dtype_name(value)) != "float32":
        details.append(dtype)
    numbers = "..."
    if value.ndim <= 4 and 0 not in value.shape:
        if isinstance(value, torch.Tensor):
            value = (value.float() if dtype == "bfloat16" else value).numpy(force=True)
        text = np.array2string(
            value, separator=", ", threshold=24, edgeitems=3, formatter={"float": "{:.5g}".format}
        )
        numbers = " ".join(text.split())
    return f"{kind}({', '.join([numbers, *details])})"


def dtype_name(value: torch.Tensor | np.ndarray[Any, Any]) -> str:
    return str(value.dtype).removeprefix("torch.")


def kind_of(value: object) -> Message:
    """A value's type as a beginner would say it: "a tensor", "None"."""
    if isinstance(value, torch.Tensor):
        return Kind.TENSOR()
    kinds = {type(None): Kind.NONE, np.ndarray: Kind.ARRAY, str: Kind.STRING, int: Kind.INT}
    if type(value) in kinds:
        return kinds[type(value)]()
    return Kind.OTHER(name=_type_name(value))


def _type_name(value: object) -> str:
    return str(getattr(value, "type_name", type(value).__name__))


def leading_numbers(value: object, limit: int) -> list[float]:
    """The first numbers found anywhere in `value`, in order."""

    def walk(item: Any) -> Iterator[float]:
        if isinstance(item, int | float):
            yield float(item)
        elif isinstance(item, torch.Tensor | np.ndarray):
            yield from (number.real * 1.0 for number in item.reshape(-1)[:limit].tolist())
        elif isinstance(item, list | tuple | dict):
            for part in item.values() if isinstance(item, dict) else item:
                yield from walk(part)

    return list(islice(walk(value), limit))


def plottable(number: float) -> float | None:
    return float(f"{number:.6g}") if math.isfinite(number) else None
