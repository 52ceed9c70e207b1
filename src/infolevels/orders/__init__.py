"""From subset entropies to information by interaction order."""
