"""Invented answers to the assignments of examples/importing, as edits of their solutions."""

_SHIFT = "shifted = logits - logits.amax(dim=-1, keepdim=True)"
_BUILT_IN = "torch.nn.functional.scaled_dot_product_attention"
_PICK = "-log_softmax(logits)[torch.arange(len(labels)), labels]"

ANSWERS: dict[str, dict[str, dict[str, str]]] = {
    "nbgrader": {
        "right": {},
        "right, written differently": {
            _SHIFT: "shifted = logits - logits.logsumexp(-1, keepdim=True)",
            "self.hidden(x).relu()": "torch.clamp(self.hidden(x), min=0)",
        },
        "overflows": {_SHIFT: "shifted = logits"},
        "changes its argument": {_SHIFT: "shifted = logits.sub_(logits.detach().max())"},
        "raises another exception": {'ValueError("no logits")': 'TypeError("no logits")'},
        "sums the loss": {"labels].mean()": "labels].sum()"},
        "does not call log_softmax": {
            _PICK: _PICK.replace("log_softmax(logits)", "logits.log_softmax(1)")
        },
        "no ReLU": {".relu()": ""},
        "no bias": {"nn.Linear(width, 2)": "nn.Linear(width, 2, bias=False)"},
        "syntax error in one cell": {"def cross_entropy(logits, labels):": "def cross_entropy("},
    },
    "otter-doctests": {
        "right": {},
        "right, written differently": {"hits.float().mean().item()": "int(hits.sum()) / len(hits)"},
        "wrong axis": {"argmax(dim=1)": "argmax(dim=0)"},
        "counts the hits": {"hits.float().mean()": "hits.float().sum()"},
        "dropout is not scaled": {" / (1 - self.p)": ""},
        "dropout stays on": {"if not self.training:": "if False:"},
        "gradients add up": {"model.zero_grad()": "pass"},
        "too few steps": {"range(100)": "range(5)"},
    },
    "otter-exceptions": {
        "right": {},
        "Booleans": {"torch.arange(classes)).float()": "torch.arange(classes))"},
        "one class too few": {"torch.arange(classes)": "torch.arange(classes - 1)"},
        "wrong width": {"// 3 + 1": "// 3"},
    },
    "pytest": {
        "right": {},
        "right, written differently": {"q @ k.transpose(-2, -1)": "(k @ q.mT).mT"},
        "upper triangle": {".tril()": ".triu()"},
        "no scale": {" / q.shape[-1] ** 0.5": ""},
        "no check of widths": {"    require_same_width(q, k)\n": ""},
        "calls the built-in": {"scores.softmax(-1) @ v": f"{_BUILT_IN}(q, k, v, mask)"},
        "bias is no parameter": {"nn.Parameter(torch.zeros(width))": "torch.zeros(width)"},
        "detached mean": {"x - x.mean(-1, keepdim=True)": "x - x.mean(-1, keepdim=True).detach()"},
        "unbiased variance": {"centred.square().mean(-1, keepdim=True)": "x.var(-1, keepdim=True)"},
    },
    "gradescope-utils": {
        "right": {},
        "right, written differently": {"g.mul_(limit / norm)": "g /= norm / limit"},
        "not in place": {"g.mul_(limit / norm)": "g = g * limit / norm"},
        "always scales": {"if norm > limit:": "if True:"},
        "clamps each entry": {"g.mul_(limit / norm)": "g.clamp_(-limit, limit)"},
        "warm-up does not stop": {"min(1.0, step / steps)": "step / steps"},
        "divides by zero": {"if steps <= 0:": "if steps < 0:"},
        "no momentum": {"velocity.mul_(self.momentum)": "velocity.zero_()"},
    },
}

# A test expects a NameError, which nbgrader also gets from a function that was never defined.
KNOWN_TO_DIFFER = {("nbgrader", "syntax error in one cell")}
