"""Two hierarchies: how far they agree beyond chance, and where they differ."""
