"""Views of the result record: terminal, HTML and JUnit. Import the one that you need."""
