"""Many hierarchies: the distances between them, and the most central one."""
