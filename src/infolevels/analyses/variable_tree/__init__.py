"""`variable_tree`: a hierarchy of a table's variables."""
