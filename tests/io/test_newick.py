import gzip
import sys
from io import BytesIO

import pytest

import infolevels as il
from infolevels import Hierarchy
from tests.reference.hierarchies import relabelled
from tests.trees import chain, random_pair

nested = Hierarchy.from_nested
TAXONOMY = Hierarchy.from_paths({"a": "F;G", "b": "F;G", "c": "F;H", "d": "F;H"})


def read(content, reader=il.read_hierarchy, **options):
    return reader(BytesIO(content if isinstance(content, bytes) else content.encode()), **options)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("((a,b)'95:f__X; g__Y':1,c);", [[["a"], ["b"]], ["c"]]),
        ("((x,y)[&p=1,q=2],z);", [[["x"], ["y"]], ["z"]]),
        ("('Cooper''s hawk',b);", [["Cooper's hawk"], ["b"]]),
        ("(cell_1,Cell_1);", [["cell_1"], ["Cell_1"]]),
        ("[a note] [&R] (a:1e-3,\r\n b:2)", [["a"], ["b"]]),
        ("# from R\n(a,b);", [["a"], ["b"]]),
        ("#NEXUS\nbegin trees;tree t=((2,3),1);end;", [[["2"], ["3"]], ["1"]]),
        ("(a,b);\nend;", [["a"], ["b"]]),
        ("#NEXUS\nbegin trees;translate 1 a_b, 2 A_b;tree t=(2,1);end;", [["A_b"], ["a_b"]]),
    ],
)
def test_newick_tips_are_kept_exactly(text, expected):
    assert read(text).to_nested() == expected


@pytest.mark.parametrize("seed", range(12))
def test_our_newick_reads_back_the_same(seed):
    names = ["it's", "a b", "a_b", "(x", "[x]", "1:2;", "é", "&unsplit", *map(str, range(40))]
    tree = nested(relabelled(random_pair(seed)[0], names))
    again = read(tree.to_newick())
    assert (again.to_nested(), again.alignment) == (tree.to_nested(), "depth")


def test_newick_keeps_labels_and_the_kind_of_tree():
    again = read(TAXONOMY.to_newick())
    assert again.nodes()["label"].tolist() == TAXONOMY.nodes()["label"].tolist()
    assert read(chain(5).to_newick()).alignment == "size"
    assert read(nested(["a"]).to_newick()) == nested(["a"])


def test_version_1_of_our_newick_opens_whole():
    tree = read("[&R][&infolevels=1][&levels](((a,b)G[&unsplit],c)F,d);")
    assert (tree.to_nested(), tree.alignment) == ([[["a", "b"], ["c"]], ["d"]], "depth")
    assert tree.nodes()["label"].dropna().tolist() == ["F", "G"]
    with pytest.raises(il.InputError, match="version 2"):
        read("[&infolevels=2](a,b);")


def test_a_chain_of_100_000_leaves():
    limit, tree = sys.getrecursionlimit(), chain(100_000)
    assert read(tree.to_newick()) == tree
    assert sys.getrecursionlimit() == limit


def test_many_trees_in_a_file():
    text = gzip.compress(b"((a,b),c);\n(a,(b,c));\n")
    assert len(read(text, il.read_hierarchies)) == 2
    assert read(text, index=1) == nested([["a"], [["b"], ["c"]]])
    with pytest.raises(il.InputError, match="holds 2 trees"):
        read(text)


def test_the_root_matters():
    rooted, unrooted = read("(a,(b,(c,d)));"), read("(a,b,(c,d));")
    assert "--outgroup" in il.compare(rooted, unrooted).notes[0]
    alike = il.compare(rooted.reroot("a"), unrooted.reroot("a"))
    assert (alike.ahmi, alike.notes) == (1, ())
    assert read("(a,b,(c,d,e));").unrooted
    assert not read("[&R](a,b,(c,d));").unrooted


def test_names_that_are_punctuation():
    tree = nested([["(", ")"], [",", ";", ":"], ["a(", ")b"]])
    assert read(tree.to_newick()) == tree
