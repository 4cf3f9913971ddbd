"""The `grade` command. It holds no grading logic, and never imports torch."""
