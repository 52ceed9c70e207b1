"""The tables and figures of both papers, regenerated. Run `python -m reproduce --help`."""
