"""The result record, of which every output is a view."""
