"""Proves a course: right answers pass, and known mistakes are caught and named."""
