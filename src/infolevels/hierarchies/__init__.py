"""Information between hierarchies, after Perotti, Almeira and Saracco."""
