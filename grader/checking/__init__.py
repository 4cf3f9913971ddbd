"""Runs checks against a submission: the pytest plugin, its fixtures and the authors' toolkit."""
