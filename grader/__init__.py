"""A pytest-style autograder for PyTorch exercises."""
