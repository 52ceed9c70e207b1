"""The analyses of a table. Each keeps its call, result, wording and figure together."""
