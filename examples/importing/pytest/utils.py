def require_same_width(first, second):
    if first.shape[-1] != second.shape[-1]:
        raise ValueError("the widths differ")
