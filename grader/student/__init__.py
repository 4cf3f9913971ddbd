"""The student's door: a workspace, hints, watching and notebooks."""
