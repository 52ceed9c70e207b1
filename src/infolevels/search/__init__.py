"""Which groups of variables interact: scores, searches, tests and the tree of variables."""
