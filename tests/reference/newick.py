"""Random Newick, and DendroPy as the oracle of what it means."""

import dendropy
import numpy as np

NAMES = ["a{}", "{}", "Homo_sapiens_{}", "é{}", "'b {}'", "'it''s {}'", "'(:[{};,'", "x-{}.1/2"]
LABELS = ["", "", "95", "0.97/100", "'p__X; c__Y'"]
LENGTHS = ["", ":0", ":0.0", ":1", ":0.25", ":1.5e-3", ":2E+1", ":-0.5"]
BLANKS = ["", "", "", "", " ", "\n", "\t", "[&p=1,q={2,3}]", "[it's (a) [nested]; note]"]


def random_newick(rng, n_tips):
    """With every kind of name, length and comment, and nodes of one to four children."""

    def pick(choices):
        return choices[rng.integers(len(choices))]

    def ending():
        return pick(BLANKS) + pick(LENGTHS) + pick(BLANKS)

    # DendroPy misreads a quote that directly follows a comment.
    names = [pick(BLANKS).replace("]", "] ") + pick(NAMES).format(i) for i in range(n_tips)]
    subtrees = [name + ending() for name in names]
    while True:
        rng.shuffle(subtrees)
        n = pick([1, 2, 2, 2, 3, 4])
        subtrees[:n] = [f"({','.join(subtrees[:n])}){pick(LABELS)}{ending()}"]
        if len(subtrees) == 1:
            return pick(["", "[&R]", "[&U] "]) + subtrees[0] + ";"


def dendropy_trees(text, schema):
    return dendropy.TreeList.get(
        data=text,
        schema=schema,
        taxon_namespace=dendropy.TaxonNamespace(is_case_sensitive=True),
        case_sensitive_taxon_labels=True,
        preserve_underscores=True,
        extract_comment_metadata=False,
        suppress_leaf_node_taxa=schema == "newick",
    )


def expected_nodes(tree):
    """Each node's tips, label and length, in preorder, once branches of length 0 are collapsed."""
    root, *others = tree.preorder_node_iter()
    if any(abs(node.edge.length or 0) > 0 for node in others):
        others = [node for node in others if node.is_leaf() or node.edge.length != 0]
    return [
        (
            [tip.taxon.label if tip.taxon else tip.label for tip in node.leaf_iter()],
            None if node.is_leaf() else node.label,
            node.edge.length,
        )
        for node in (root, *others)
    ]


def found_nodes(hierarchy):
    nodes = hierarchy.nodes()
    lengths = nodes.get("length", np.full(len(nodes), np.nan))
    return [
        (hierarchy.members(node), label, None if np.isnan(length) else length)
        for node, label, length in zip(nodes.index, nodes["label"], lengths, strict=True)
    ]


def mutated(text, rng, pieces=tuple("(),:;'\"[]\\\n =*#a0")):
    """After a few insertions, deletions, replacements or cuts."""
    for _ in range(rng.integers(1, 4)):
        at, piece = rng.integers(len(text) + 1), pieces[rng.integers(len(pieces))]
        n_cut = [0, 0, 1, 1, 5, len(text)][rng.integers(6)]
        text = text[:at] + piece * rng.integers(2) + text[at + n_cut :]
    return text
