"""The students' copy of a course, and the search for what must not be in it."""
