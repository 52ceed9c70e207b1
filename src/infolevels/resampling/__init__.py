"""Intervals and p-values for any statistic of a table, by splitting and scrambling its rows."""
