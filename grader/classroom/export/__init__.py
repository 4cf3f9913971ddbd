"""Grades on their way out: tables, filled-in grade sheets, and Gradescope."""
