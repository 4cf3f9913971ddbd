"""Makes an exercise of an assignment that was written for another grader."""
