def combine(errors, reduction):
    if reduction == "none":
        return errors
    return errors.mean() if reduction == "mean" else errors.sum()


def l1_loss(pred, target, reduction="mean"):
    return combine((pred - target).abs(), reduction)


def mse_loss(pred, target, reduction="mean"):
    return combine((pred - target) ** 2, reduction)


def half_squared_loss(pred, target):
    return 0.5 * (pred - target) ** 2


def relative_accuracy(pred, target):
    return 1 - ((target - pred).abs() / target.abs()).mean().item()
