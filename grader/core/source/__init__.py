"""From the bytes of a script or a notebook to top-level statements."""
