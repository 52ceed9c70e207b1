"""Compiled loops: arrays in, arrays out, no validation.

These words mean the same in every module:

code
    A variable's state as a number. `codes[variable, row]` is 0 for the commonest state, and -1 for
    a *gap*, which is a missing value. A row is *complete* on a subset if it has no gap there.
counts
    How many observations each row stands for.
subset, order
    A set of variables, and how many it has.
cell
    One combination of the states of a subset's variables.
rank
    A subset's place among those of its size. See `subsets`.
step
    One unit of a long job. A call does the steps [start, stop), so that threads can share the job.
gain
    A conditional mutual information, I(focus; variable | context): what a variable tells about the
    *focus* variable beyond what the *context* variables tell.
chain
    A focus followed by other variables, each of which has those between them as its context.

Entropies are in nats. Indices in inner loops are unsigned (`u64`), which spares Numba's check for
negative ones.
"""
