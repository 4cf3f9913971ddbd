"""Starts processes, and runs a submission in one under limits enforced from outside."""
