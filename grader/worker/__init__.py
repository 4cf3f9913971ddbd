"""What runs beside student code. Of the rest of the grader it imports `core` alone."""
