import gzip
import sys
from io import BytesIO
from itertools import combinations

import numpy as np
import pytest

import infolevels as il
from infolevels import Hierarchy
from infolevels._core import limits
from infolevels.io.trees.formats import HIERARCHY_FORMATS
from tests.reference.hierarchies import relabelled
from tests.reference.newick import (
    dendropy_trees,
    expected_nodes,
    found_nodes,
    mutated,
    random_newick,
)
from tests.trees import chain, dendrogram, random_pair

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
        ("(a,b)\n:0.1;", [["a"], ["b"]]),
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
    names = [
        "it's",
        "a b",
        "a_b",
        "(x",
        "[x]",
        "1:2;",
        "é",
        "&unsplit",
        "a\\",
        "\\'b",
        *map(str, range(40)),
    ]
    tree = nested(relabelled(random_pair(seed)[0], names))
    again = read(tree.to_newick())
    assert (again.to_nested(), again.alignment) == (tree.to_nested(), "depth")


def test_newick_keeps_labels_and_the_kind_of_tree():
    again = read(TAXONOMY.to_newick())
    assert again.nodes()["label"].tolist() == TAXONOMY.nodes()["label"].tolist()
    assert read(chain(5).to_newick()).alignment == "size"
    assert read(nested(["end"]).to_newick()) == nested(["end"])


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
    assert not read("(a,b,(c,d,e));").unrooted
    assert not read("[&R](a,b,(c,d));").unrooted


def test_names_that_are_punctuation():
    tree = nested([["(", ")"], [",", ";", ":"], ["a(", ")b"]])
    assert read(tree.to_newick()) == tree


@pytest.mark.parametrize(
    ("text", "tips"),
    [
        (r"(('Hawai\'i goose',b),'dir\');", ["Hawai'i goose", "b", "dir\\"]),
        ('(("x, y":1,"it\'s":1):1,z);', ["x, y", "it's", "z"]),
        ("((O'Brien,5'UTR),3');", ["O'Brien", "5'UTR", "3'"]),
        ("((seq|size=4,b{2}),c#1);", ["seq|size=4", "b{2}", "c#1"]),
        ("(( Pan paniscus :1, Pan sp. 2),c);", ["Pan paniscus", "Pan sp. 2", "c"]),
        ("((a[x [y] it's],b)[&&NHX:S=x:B=9]:1[90],c);", "abc"),  # NHX, RAxML
        ("((a:1,b:1)92.1/100:1,c:1):0.0;", "abc"),  # IQ-TREE
        ("((a,b)'[q1=0.9;q2=0.1]':Infinity,c:);", "abc"),  # ASTRAL
        ("first((a:NaN,b:NA):1,c:1);", "abc"),  # ape
        ("tree t = [&U] ((a,b),c);\nEND;\n", "abc"),
        ("   1\n((a,b),\nc)[0.5000];\n", "abc"),  # PHYLIP
        ("3 1\n\n((a,b),c);", "abc"),  # PAML
        ("(\n(\na:0.1,\nb:0.1)\n:0.2,\nc:0.3)\n;\n", "abc"),  # Clustal
        ("# it's from R\n\n# again\n((a:0.25,b),c)", "abc"),
        ("[one [two]]\n((a,b),c);;\n[the end]", "abc"),
    ],
)
def test_newick_as_programs_write_it(text, tips):
    first, second, third = ([tip] for tip in tips)
    assert read(text).to_nested() == [[first, second], third]


@pytest.mark.parametrize("text", ["(sapiens:0.\n25,b);", "(sap\niens:0.25,b);"])
def test_a_word_that_is_wrapped_is_joined_with_a_note(text):
    with pytest.warns(il.ResultWarning, match="at line 1, column"):
        assert read(text).to_newick().endswith("(sapiens:0.25,b);")


def test_trees_on_their_own_lines_need_no_semicolons():
    trees = read("((a,b),c):0\n[&U]((a,c),b)\n\n((b,c),a)x", il.read_hierarchies)
    assert [(tree.members(1), tree.unrooted) for tree in trees] == [
        (["a", "b"], False),
        (["a", "c"], True),
        (["b", "c"], False),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("((a,b),c;", r'Not valid Newick at line 1, column 9: .* "\(" open'),
        ("# x\n(a,b);\n((é,b),", r'line 3, column 8: .* "\(" open'),
        ("((a,b),\n(c,d),\n", r'"\(" open'),
        ("(a,b),(c,d);\n(a,c),(b,d);", r'column 6: no "\(" is open'),
        ("(a,b));", r'column 6: no "\(" is open'),
        ("a,b),(c,d));\n", r'column 1: a tree starts with "\("'),
        ("(a,b);\nlog-likelihood -12\n", r'line 2, column 1: a tree starts with "\("'),
        ("((a,b)(c,d));", "column 7: a comma or semicolon is missing"),
        ("((a,b),c)((a,c),b);", "column 10: a comma or semicolon is missing"),
        ("(a(b,c));", "comma"),
        ("('a' 'b',c);", "comma"),
        ("('Cooper's hawk',c);", "comma"),
        ("(a\n  b,c);", "line 2, column 3: a comma"),
        ("(a\tb,c);", "comma"),
        ("(a:1 b:1,c);", 'second ":"'),
        ("(a:1,chr1:x,c);", "column 11: the branch length 'x' is not a number"),
        ("((a,b),,c);", "column 8: a tip has no name"),
        ("();", "no name"),
        ("(a,:1);", "no name"),
        ("(a,'b,c);", "column 4: this quote is never closed"),
        ("(a,b[x,c);", r'column 5: this "\[" is never closed'),
        ("(a,b],c);", "closes no comment"),
        ("((a,b),(a,c));", "more than once: 'a'"),
        ("(a,b);(b,c,'c');(c,d);", "more than once: 'c'"),
        ("[&R]", "no tree"),
    ],
)
def test_a_malformed_tree_is_refused_with_its_place(text, message):
    with pytest.raises(il.InputError, match=message):
        read(text, il.read_hierarchies)


def test_the_limit_on_depth(monkeypatch):
    monkeypatch.setattr(limits.DEPTH, "most", 2)
    assert read("((a,b),c);").depth == 2
    with pytest.raises(il.InputError, match="over 2 levels"):
        read("(((a,b),c),d);")


@pytest.mark.parametrize(
    "text",
    [
        "(id),group\na,x\nb,y\n",
        "(1, 2)\tA\n(3, 4)\tB\n",
        "(0, 5]\tlow\n(5, 9]\thigh\n",
        "(none)\nx\nx\n",
        "(unnamed,A\nb,B\n",
        "(a);x\n(b);y\n",
        "(a)\tk__A;p__B;\nb\tk__A;p__C;\n",
        "a\tBacteria(100);Firmicutes(98);\n",
        "[Ruminococcus] gnavus,A\nb,B\n",
        "1\n2\n2\n",
    ],
)
def test_a_table_is_no_other_format(text):
    assert not any(found.recognises(text) for found in HIERARCHY_FORMATS.entries().values())


@pytest.mark.parametrize(
    ("text", "name"),
    [('[["(a"], ["b);"]]', "json"), ("[1] (a,b);", "newick"), ("[1]\n#nexus\n", "nexus")],
)
def test_one_format_claims_a_text_that_starts_with_a_square_bracket(text, name):
    formats = HIERARCHY_FORMATS.entries().values()
    assert [found.name for found in formats if found.recognises(text)] == [name]


def test_two_resolutions_of_a_polytomy_are_the_same():
    one = read("(((a:1,b:1):0,c:1):1,(d:1,e:1):1);")
    other = read("((a:1,(b:1,c:1)40:0.0):1,(d:1,e:1):1);")
    assert one.to_nested() == [[["a"], ["b"], ["c"]], [["d"], ["e"]]]
    assert il.compare(one, other).ahmi == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("((a:0,b:0):0,c:0):1;", "((a:0.0,b:0.0):0.0,c:0.0):1.0;"),
        ("((a,b):0,c);", "((a,b):0.0,c);"),
        ("((a:0,b:0):1,c:0):0;", "((a:0.0,b:0.0):1.0,c:0.0):0.0;"),
        ("((a:1,b:1):1e-8,c:1);", "((a:1.0,b:1.0):1e-08,c:1.0);"),
        ("((a:1,b:1):0,(c:1,d:1)x:2);", "(a:1.0,b:1.0,(c:1.0,d:1.0)x:2.0);"),
    ],
)
def test_which_branches_of_length_0_stay(text, expected):
    assert read(text).to_newick() == f"[&R][&infolevels=1]{expected}"


def test_collapsing_does_not_change_whether_a_tree_is_rooted():
    assert read("(a:1,b:1,(c:1,d:1):0);").unrooted


def path_lengths(tree):
    """Between each two tips."""
    lengths = tree.nodes()["length"].to_numpy()
    clades = [set(tree.members(node)) for node in range(tree.n_nodes)]
    return {
        (a, b): lengths[[(a in clade) != (b in clade) for clade in clades]].sum()
        for a, b in combinations(sorted(tree.elements), 2)
    }


@pytest.mark.parametrize("tip", "abcdef")
def test_edits_keep_the_distances_between_tips(tip):
    tree = read("((a:1,((b:2,c:0):3):4):5,(d:6,(e:7,f:8):9):10);")
    distances = path_lengths(tree)
    rerooted, restricted = tree.reroot(tip), tree.restrict(set("abcdef") - {tip})
    assert path_lengths(rerooted) == distances
    assert path_lengths(restricted) == {k: v for k, v in distances.items() if tip not in k}
    for edited in (rerooted, restricted):
        assert found_nodes(read(edited.to_newick())) == found_nodes(edited)


def test_only_trees_with_lengths_show_them():
    plain, measured = read("(a,b);(a:0.1,b);", il.read_hierarchies)
    assert "length" not in plain.nodes()
    assert measured.nodes()["length"].dropna().to_dict() == {1: 0.1}


@pytest.mark.parametrize("seed", range(5))
def test_random_trees_against_dendropy(seed):
    rng = np.random.default_rng(seed)
    text = "\n".join(random_newick(rng, rng.integers(1, 20)) for _ in range(10))
    trees = read(text, il.read_hierarchies)
    for ours, theirs in zip(trees, dendropy_trees(text, "newick"), strict=True):
        assert found_nodes(ours) == expected_nodes(theirs) == found_nodes(read(ours.to_newick()))
        assert theirs.is_rooted is None or ours.unrooted != theirs.is_rooted


@pytest.mark.filterwarnings("ignore::infolevels.ResultWarning")
@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_tree_is_refused_or_reads_back_the_same(seed):
    rng, n_refused = np.random.default_rng(seed), 0
    for _ in range(100):
        try:
            trees = read(mutated(random_newick(rng, 6), rng), il.read_hierarchies, format="newick")
        except il.InputError:
            n_refused += 1
        else:
            assert all(read(tree.to_newick()) == tree for tree in trees)
    assert 20 < n_refused < 100


@pytest.mark.parametrize("seed", range(3))
def test_a_tree_that_lacks_a_bracket_is_never_read(seed):
    text = dendrogram(8, np.random.default_rng(seed)).to_newick().rpartition("]")[2]
    for at in (at for at, sign in enumerate(text) if sign in "()"):
        with pytest.raises(il.InputError, match="Not valid Newick"):
            read(2 * f"{text[:at]}{text[at + 1 :]}\n")


def test_public_trees_against_dendropy(shared):
    n_files = 0
    for path in (shared / "hierarchies").iterdir():
        text = path.read_text()
        # ADH.nhx repeats its tips' names.
        if text.startswith(("(", "[&", "#NEXUS")) and path.name != "ADH.nhx":
            schema = "nexus" if text.startswith("#") else "newick"
            trees = dendropy_trees(text.rstrip().removesuffix("\nend;") + "\n", schema)
            for ours, theirs in zip(il.read_hierarchies(path), trees, strict=True):
                assert found_nodes(ours) == expected_nodes(theirs), path.name
            n_files += 1
    assert n_files >= 11
