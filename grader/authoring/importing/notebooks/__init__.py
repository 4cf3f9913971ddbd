"""Reads the notebooks of nbgrader and Otter Assign."""
