"""The search for a small change that makes the checks pass."""
