"""Reads a solution with its pytest or unittest tests."""
