"""The plain measures: single numbers for a whole table."""
