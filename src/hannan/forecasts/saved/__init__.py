"""Keep a job in a file between runs."""
