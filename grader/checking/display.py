"""Short text for values, and the numbers inside them."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import torch

_MAX_ITEMS = 8
_MAX_CHARACTERS = 700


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
        parts.append(f"... {len(value)} in all")
    elif isinstance(value, tuple) and len(value) == 1:
        parts[0] += ","
    brackets = "[]" if isinstance(value, list) else "()" if isinstance(value, tuple) else "{}"
    return brackets[0] + ", ".join(parts) + brackets[1]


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


def kind_of(value: object) -> str:
    """A value's type as a beginner would say it: "a tensor", "None"."""
    if value is None:
        return "None"
    kinds = {torch.Tensor: "a tensor", np.ndarray: "a NumPy array", str: "a string", int: "an int"}
    return kinds.get(type(value), f"a {getattr(value, 'type_name', type(value).__name__)}")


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
