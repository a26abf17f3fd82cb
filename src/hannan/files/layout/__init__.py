"""Find the table among a file's rows, and tell its labels from its numbers."""
