"""Reading a class's download: who handed in which files, for which exercises."""
