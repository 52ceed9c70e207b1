"""How sure a statistic is: the rows' design, null models, intervals and tests."""
