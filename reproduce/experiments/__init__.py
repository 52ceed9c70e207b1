"""One module for each table or figure, or for a few that share their runs."""
