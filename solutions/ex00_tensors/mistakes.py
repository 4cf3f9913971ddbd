"""Known mistakes in ex00."""

from grader import Mistake, Variant

LIKE = ", dtype=like.dtype, device=like.device)"
ADD = "return target.add_(other)"
FLAT = "return x.flatten().clone()"


def making(function, made, then):
    """`function` as `t = ...`, with `made` closing that call, then the statement `then`."""
    ending = ", dtype=torch.int64)" if function == "long_zeros" else LIKE
    return Variant(function, {"return torch": "t = torch", ending: f"{made}\n{then}\nreturn t"})


MISTAKES = [
    Mistake(
        "result-discarded",
        making("long_zeros", ")", "t.long()"),
        making("ones_as", ")", "t.to(like)"),
        making("ones_as", ", dtype=like.dtype)", "t.to(like.device)"),
        Variant("flat_copy", {FLAT: "t = x.clone()\nt.flatten()\nreturn t"}),
        Variant("flat_copy", {FLAT: "t = x.flatten()\nt.clone()\nreturn t"}),
        Variant("to_numpy", {"return x.detach()": "x.detach()\nreturn x"}),
        says="""A method is called as if it changed its tensor, but it returns a new one and leaves
        the old one as it was. Only methods that end in `_` work in place. Look for a line whose
        result is not kept.""",
    ),
    Mistake(
        "result-discarded",
        Variant("add_into", {ADD: "target.add(other)\nreturn target"}),
        says="""`target` comes back as it was. `add` returns the sum as a new tensor, and that is
        not kept. Look at which operations work in place.""",
    ),
    Mistake(
        "update-rebinds",
        Variant("add_into", {ADD: "target = target + other\nreturn target"}),
        says="""The sum goes into a new tensor, and the caller's `target` never sees it. `+` and
        `add` leave their operands alone, and assigning to the name `target` changes no tensor. Look
        at which operations work in place.""",
    ),
    Mistake(
        "view-non-contiguous",
        Variant("flat_copy", {".flatten()": ".view(-1)"}),
        Variant("row_view", {"x[i]": "x.view(-1)[i * x.shape[1] : (i + 1) * x.shape[1]]"}),
        raises=r"view size is not compatible with input tensor's size and stride",
        says="""`view` never moves an element, so it fails when they lie in another order in memory,
        as they do after a transpose. `clone` keeps that order too. Look for a way that works for
        any layout.""",
    ),
    Mistake("view-for-transpose", Variant("row_view", {"x[i]": "x.reshape(-1, len(x))[:, i]"})),
    Mistake(
        "bare-squeeze",
        Variant("row_view", {"x[i]": "x[i : i + 1].squeeze()"}),
        Variant("flat_copy", {".flatten()": ".reshape(1, -1).squeeze()"}),
        says="""`squeeze()` without an axis removes every axis of size 1, so a single element ends
        up with no axis at all. Compare the shape that you return with the task.""",
    ),
    Mistake(
        "input-modified",
        Variant("ones_as", {"return torch": "like.fill_(1)\nreturn torch"}),
        Variant("add_into", {"target.add_(other)": "other.add_(target)"}),
        Variant("row_view", {"x[i]": "x.set_(x[i])"}),
        Variant("flat_copy", {".flatten()": ".resize_(x.numel())"}),
        Variant("to_numpy", {".detach()": ".requires_grad_(False)"}),
    ),
    Mistake(
        "gpu-assumed",
        Variant("long_zeros", {"int64)": "int64).cuda()"}),
        Variant("ones_as", {"like.device": "'cuda'"}),
    ),
    Mistake("shape-as-function", Variant("flat_copy", {".flatten()": ".shape(-1)"})),
    Mistake("stale-name", Variant("row_view", {"x[i]": "matrix[i]"})),
    Mistake(
        "builtin-shadowed",
        Variant("broadcast_shape", {"sizes = []": "max = max(len(a), len(b))"}),
        Variant(
            "broadcast_shape",
            {"sizes = []": "sizes, max = [], len(a)", "n if m == 1 else m": "max(m, n)"},
            raises=r"^TypeError: '(int|Tensor)' object is not callable",
        ),
    ),
    Mistake(
        "aligned-from-left",
        Variant(
            "broadcast_shape",
            {"reversed(a), reversed(b)": "a, b", "reversed(sizes)": "sizes"},
        ),
        says="""Your shapes are lined up at their first axes. Broadcasting lines them up at their
        last ones, which matters as soon as one is longer. Look at which end gets the extra
        ones.""",
    ),
]
