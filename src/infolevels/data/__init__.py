"""Validated, integer-coded forms of what users pass in."""
