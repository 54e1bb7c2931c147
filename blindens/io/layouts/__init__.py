"""Step 3: weigh the ways to read a table that no tool has signed, and take a clear winner."""
