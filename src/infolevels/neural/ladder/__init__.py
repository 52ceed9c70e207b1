"""The models behind `explain`: a ladder on which each rung adds the terms of one order.

Every rung predicts each *response* from all the *sources* but itself. What a rung has learnt is
added to the responses' natural parameters in every row, and the next rung starts from those.
"""
