import unittest

import torch
from gradescope_utils.autograder_utils.decorators import number, partial_credit, visibility, weight

import optimizers


class TestClip(unittest.TestCase):
    def setUp(self):
        self.gradients = [torch.tensor([3.0]), torch.tensor([[4.0, 0.0]])]
        self.secret_limit = 2.718

    def norm(self):
        return sum(g.square().sum() for g in self.gradients).sqrt().item()

    @weight(2)
    @number("1.1")
    def test_large(self):
        """Large gradients are scaled in place."""
        self.assertAlmostEqual(optimizers.clip(self.gradients, 1), 5, places=4)
        self.assertAlmostEqual(self.norm(), 1, places=4)

    @weight(1)
    @number("1.2")
    def test_small(self):
        """Small gradients stay as they are."""
        optimizers.clip(self.gradients, 10)
        self.assertEqual(self.gradients[0].item(), 3, "It was scaled.")

    @weight(1.5)
    @visibility("after_due_date")
    def test_direction(self):
        optimizers.clip(self.gradients, self.secret_limit)
        self.assertAlmostEqual(self.gradients[0].item() / self.norm(), 0.6, delta=1e-4)


class TestWarmup(unittest.TestCase):
    @partial_credit(3)
    def test_shares(self, set_score=None):
        """`warmup` rises evenly, and then stays."""
        expected = {0: 0, 5: 0.5, 20: 1}
        set_score(sum(optimizers.warmup(step, 10) == share for step, share in expected.items()))

    @weight(0.5)
    def test_no_steps(self):
        self.assertRaises(ValueError, optimizers.warmup, 1, 0)


class TestMomentum(unittest.TestCase):
    @weight(4)
    @visibility("hidden")
    def test_follows_torch(self):
        ours, theirs = (torch.tensor([1.0, -2.0], requires_grad=True) for _ in range(2))
        pairs = [
            (ours, optimizers.Momentum([ours], 0.1)),
            (theirs, torch.optim.SGD([theirs], 0.1, momentum=0.9)),
        ]
        for step in range(3):
            for weights, optimizer in pairs:
                weights.grad = 2 * weights.detach()
                optimizer.step()
            with self.subTest(step=step):
                self.assertTrue(torch.allclose(ours, theirs))
