"""From statements to what is run, and to what is wrong before anything runs."""
