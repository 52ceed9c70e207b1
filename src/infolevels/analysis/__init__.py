"""The public calls that join the parts."""
