"""The hierarchical mutual information (HMI), and the measures that follow from it.

In the order of use: `matching` puts hierarchies on the same elements, `alignment` gives each split
a level, `levels`, `pairing`, `refinement` and `paired` choose which levels meet, `information`
computes the HMI, `chance` its mean under relabelling, and `scores` the ratios and distances. `pair`
joins these for two hierarchies, and `calls` has the public functions.
"""
