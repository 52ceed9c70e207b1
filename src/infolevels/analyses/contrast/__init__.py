"""Whether two conditions or groups differ."""
