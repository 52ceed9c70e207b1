"""`decompose`: a table's dependence by interaction order."""
