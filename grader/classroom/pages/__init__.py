"""Views of a class: its report, its summary and each student's pages."""
