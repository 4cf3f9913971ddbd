"""Copies of a course: a student's workspace, an instructor's own, and new exercises in one."""
