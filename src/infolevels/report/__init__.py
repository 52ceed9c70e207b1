"""How results are shown: their base class, text tables, the figures' style, and HTML."""
