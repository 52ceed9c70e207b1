"""Every pair or triple of discrete variables on a GPU: arrays in, arrays out, no validation.

`_kernels` defines codes, gaps, cells and ranks. These words are added here:

last, second, head
    A subset's variables, from the lowest up. A pair has no head.
plane, item
    A plane is any state but the commonest, or the gaps. An item is one plane of one variable.
class
    The rows are sorted into classes: a target's states, or rows of like residuals.
segment
    The rows of one class that have one item of a head, padded to whole *blocks* of rows.
layer
    A subset has one table for each: the counts of a class, or a weighted sum over the classes.
slab
    For one layer and one item of a head, or for no head: the sums over the rows that have each two
    lower items, each one, and any. The cells of the commonest states follow by subtraction.

`layout` sizes the work, and `slabs` fills the slabs by the int8 products of `product_kernels`.
`scores` reads them through `score_kernels`, whose tables exist only in registers.
Only `layout` can be imported without PyTorch, and besides it only `support` without Triton.
"""
