"""Reading and changing the Python of tests, with its comments and layout kept."""
