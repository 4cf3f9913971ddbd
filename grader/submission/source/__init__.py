"""From bytes to top-level statements, with the names that each binds and uses."""
