"""Writes an assignment as the files of an exercise."""
