"""What was handed in: reading it, and working out what of it to run. Nothing here runs it."""
