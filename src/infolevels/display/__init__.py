"""Results in words and tables, for the terminal, notebooks and reports."""
