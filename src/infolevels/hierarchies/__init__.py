"""Information between hierarchies, after Perotti, Almeira and Saracco.

`compare` and `ensemble` each hold a call with its result, wording and figure. Both stand on
`measures`. `options` declares their keywords, and `generators` makes hierarchies to try them on.
"""
