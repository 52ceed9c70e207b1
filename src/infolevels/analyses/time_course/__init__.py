"""The profile at each time in the trial."""
