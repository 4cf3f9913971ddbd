import torch

from solution import LayerNorm


def test_layer_norm_gradient():
    x = torch.randn(7, 3, requires_grad=True)
    upstream = torch.randn(7, 3)
    (expected,) = torch.autograd.grad(torch.nn.functional.layer_norm(x, (3,)), x, upstream)
    LayerNorm(3)(x).backward(upstream)
    torch.testing.assert_close(x.grad, expected, atol=1e-4, rtol=1e-4)
