"""What the first exercises share."""

BUILTIN_SHADOWED = {
    "raises": r"^UnboundLocalError: .* variable '(max|min|sum|abs|len|tuple|list|range|zip)'",
    "says": """A name such as `max`, `min` or `sum` is used both for a variable of yours and for
    Python's function. The variable hides the function, so the call fails. Look for the assignment,
    and give that variable a name of its own.""",
}
