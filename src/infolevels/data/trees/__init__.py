"""The array-backed tree, the forms it is made from, and the forms it is written in."""
