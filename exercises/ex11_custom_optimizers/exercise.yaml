title: Optimizers from scratch
required:
  - Momentum(params, lr, momentum=0.9)
  - RMSprop(params, lr, alpha=0.99, eps=1e-8)
  - Adam(params, lr, betas=(0.9, 0.999), eps=1e-8)
forbidden:
  - names:
      - torch.optim
      - torch.distributed.optim
      - torch._fused_*
      - torch.*._fused_*
    except:
      - torch.optim.Optimizer
      - torch.optim.optimizer
      - torch.optim.lr_scheduler
    reason: Subclass `torch.optim.Optimizer`, and write the update yourself.
hints:
  - Start with `Momentum`. Its constructor only hands `params` and a dict of the settings to the
    base class.
  - "`step` is two loops, one over `self.param_groups` and one over each group's `\"params\"`. Read
    the settings from the group, and skip a parameter whose `.grad` is None."
  - An update in place has to be hidden from autograd. `@torch.no_grad()` above `step` does that.
  - "`self.state[p]` is empty the first time you meet `p`. Fill it with zeros then, and make sure
    that each new average ends up in it again."
  - Adam's `t` belongs in `self.state[p]` too, and is 1 in the first step. Store `m` and `v`, but
    not their corrected versions.
