"""Grades a class: from a download to a gradebook and the pages that show it."""
