"""A whole group at a time with `_foreach` operations, a shared base class, and tensor counts."""

import torch


class Grouped(torch.optim.Optimizer):
    def kept(self, params, key, make=torch.zeros_like):
        return [self.state[p].setdefault(key, make(p)) for p in params]

    def squares(self, params, grads, decay):
        averages = self.kept(params, "squares")
        torch._foreach_mul_(averages, decay)
        torch._foreach_addcmul_(averages, grads, grads, 1 - decay)
        return averages

    def step(self):
        with torch.no_grad():
            for group in self.param_groups:
                if params := [p for p in group["params"] if p.grad is not None]:
                    directions = self.directions(group, params, [p.grad for p in params])
                    torch._foreach_sub_(params, directions, alpha=group["lr"])


class Momentum(Grouped):
    def __init__(self, params, lr, momentum=0.9):
        super().__init__(params, {"momentum": momentum, "lr": lr})

    def directions(self, group, params, grads):
        velocities = self.kept(params, "momentum_buffer")
        torch._foreach_mul_(velocities, group["momentum"])
        torch._foreach_add_(velocities, grads)
        return velocities


class RMSprop(Grouped):
    def __init__(self, params, lr, alpha=0.99, eps=1e-8):
        super().__init__(params, {"alpha": alpha, "eps": eps, "lr": lr})

    def directions(self, group, params, grads):
        roots = torch._foreach_sqrt(self.squares(params, grads, group["alpha"]))
        return torch._foreach_div(grads, torch._foreach_add(roots, group["eps"]))


class Adam(Grouped):
    def __init__(self, params, lr, betas=(0.9, 0.999), eps=1e-8):
        super().__init__(params, {"betas": betas, "eps": eps, "lr": lr})

    def directions(self, group, params, grads):
        fast, slow = group["betas"]
        counts, means = (
            self.kept(params, "step", lambda p: torch.zeros(())),
            self.kept(params, "mean"),
        )
        torch._foreach_add_(counts, 1)
        torch._foreach_lerp_(means, grads, 1 - fast)
        return [
            mean / (1 - fast**count) / ((square / (1 - slow**count)).sqrt() + group["eps"])
            for count, mean, square in zip(
                counts, means, self.squares(params, grads, slow), strict=True
            )
        ]
