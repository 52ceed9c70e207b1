"""Testing groups of variables against a lower-order model of the whole table.

A *response* is the variable that a regression predicts: the target or, without one, each member of
a group in turn. The group's other variables are its *members*.
"""
