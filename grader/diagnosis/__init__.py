"""Names the mistake behind a failure. Nothing here moves a score."""
