"""Step 1: a file, several files, a frame or an array as one table."""
