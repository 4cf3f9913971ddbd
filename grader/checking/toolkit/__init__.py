"""The assertions that checks are written with."""
