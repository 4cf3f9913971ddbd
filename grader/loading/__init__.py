"""From an answer to the program that a worker loads. Nothing here runs it."""
