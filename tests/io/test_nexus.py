from io import StringIO

import numpy as np
import pytest

import infolevels as il
from tests.reference.newick import mutated

TAXA = "begin taxa; dimensions ntax=3; taxlabels a 'b b' c_c; end;\n"
NUMBERED = "begin trees; tree t = ((3,1),2); end;\n"
TRANSLATED = "begin trees;\ntranslate\n 1 a,\n 2 'b b',\n 3 c_c\n;\n"
EXPECTED = [[["c_c"], ["a"]], ["b b"]]


def read(text):
    return il.read_hierarchies(StringIO(text if "#" in text[:40] else f"#NEXUS\n{text}"))


def data_block(matrix, options=""):
    return f"begin data; dimensions ntax=3 nchar=4; format {options};\nmatrix\n{matrix};end;\n"


FILES = {
    "a comment first": f"[From an archive; it's [old]]\n#nexus\n{TAXA}{NUMBERED}",
    "MrBayes": f"[ID: 12]\n{TRANSLATED}tree gen.0 [p = 0.5] = [&W 0.5] ((3:1,1:1):1,2:1);\nend;",
    "MrBayes, still running": f"{TRANSLATED}   tree gen.0 = [&U] ((3,1),2);\n",
    "BEAST and FigTree": f"{TAXA}{TRANSLATED}tree STATE_0 [&lnP=-1.5] = [&R] "
    '((3[&set={"x","y"}]:[&rate=1]2.0,1),2);\nEnd;\nbegin figtree;\nset font="a;b";\nend;',
    "PAUP": "Begin trees; [Saved]\n[!\n>It's done;\n]\nTranslate 1 a, 2 'b b', 3 c_c,;\n"
    "tree * 'PAUP = 1' = ((3,\n1),\n2);\nEndblock;",
    "Mesquite": "BEGIN TAXA; TITLE 'Our taxa'; TAXLABELS a 'b b' c_c; END;\n"
    "BEGIN TAXA; TITLE Others; TAXLABELS x y z; END;\n"
    "BEGIN TREES; Title T; LINK Taxa = our_taxa; TREE t = ((3,1),2); END;\n"
    "Begin MESQUITE; tell It; tree x = (1,2); endTell; end;",
    "names and numbers": f"{TAXA}begin trees; tree t = ((c_c,1),'b b'); end;",
    "keys that are words": "begin trees; translate Tl1 a\nTl2 'b b'; tree t = ((c_c,Tl1),Tl2);",
    "rows": data_block("a ACGT\n'b b' AC GT\n[a note]\nc_c ACGT\n") + NUMBERED,
    "long rows": data_block("a\nAC\nGT\n'b b'\nA{CG}\n(AT)é c_c AC\nGT") + NUMBERED,
    "interleaved": data_block(2 * "a AC\n'b b' AC\nc_c AC\n\n", "interleave=yes") + NUMBERED,
    "characters": f"{TAXA}begin characters; matrix\nc_c 0\na 1\n'b b' 1; end;{NUMBERED}",
}


@pytest.mark.parametrize("form", FILES)
def test_nexus_as_programs_write_it(form):
    assert [tree.to_nested() for tree in read(FILES[form])] == [EXPECTED]


def test_each_table_names_the_trees_after_it():
    one, other = "translate 1 a, 2 b; tree t=(1,2);", "translate 1 x, 2 y; tree t=(2,1);"
    for between in ("", "end; begin trees;", "end;\n#NEXUS\nbegin trees;"):
        trees = read(f"#NEXUS\nbegin trees;{one}{between}{other}end;")
        assert [tree.elements.tolist() for tree in trees] == [["a", "b"], ["y", "x"]]


def test_a_taxon_s_name_comes_before_its_number():
    (tree,) = read(f"begin taxa; taxlabels 2 3 1; end;{NUMBERED}")
    assert tree.elements.tolist() == ["3", "1", "2"]


def test_rooting_marks():
    trees = read("begin trees; utree a=(a,b); tree b=[&u](a,b); tree c=[&R](a,b,(c,d)); end;")
    assert [tree.unrooted for tree in trees] == [True, True, False]


@pytest.mark.parametrize("last", ["tree gen.1", "tree gen.1 = ((3:0.", "tree s = ((3[&rate=0"])
def test_a_run_that_stopped_in_the_middle_of_a_tree(last):
    with pytest.warns(il.ResultWarning, match="left out"):
        assert len(read(FILES["MrBayes, still running"] + last)) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TAXA, "no tree"),
        ("begin trees;tree t=((a,b),(a,c));end;", "more than once: 'a'"),
        (f"{TRANSLATED}tree t=((1,a),2);", "more than once: 'a'"),
        (f"{TRANSLATED}tree t=((1,4),2);", "Tip 4 is not among"),
        (f"{TRANSLATED}tree t=((1,3),2;\nend;", r'Nexus at line 8, column 16: .* "\(" open'),
        ("begin trees;\ntree a=(a,b)\ntree b=(a,b);", "line 4, .* semicolon is missing"),
        ("begin trees;\ntree a=(a,b)\n(a,b);", "semicolon is missing"),
        ("begin trees; tree (a,b);", 'no "="'),
        ("begin trees\ntree a=(a,b);\ntree b=(a,b);", "line 3, .* in another command"),
        (TAXA.replace("3;", "3") + NUMBERED, "in another command"),
        (TAXA.replace("'", "") + NUMBERED, "not NTAX names"),
        ("begin trees; tree t = a;", "starts with"),
        ("begin trees; translate 1 a, 2 b c; tree t=(1,2);", "column 29: an entry of TRANSLATE"),
        ("begin trees; translate 1 a, 1 b; tree t=(1,b);", "one key twice"),
        (f"{TAXA}{TAXA}begin trees; link taxa=x; tree t=(1,2);", "no TAXA block has this title"),
        (data_block("a ACGT\nb ACGT") + NUMBERED, "does not name NTAX rows"),
        (data_block("x AAA\ny CCC\nz GGG", "transpose") + NUMBERED, "does not name NTAX rows"),
    ],
)
def test_bad_files(text, message):
    with pytest.raises(il.InputError, match=message):
        read(text)


@pytest.mark.filterwarnings("ignore::infolevels.ResultWarning")
def test_a_damaged_file_is_refused_or_reads_back_the_same():
    rng, n_refused = np.random.default_rng(0), 0
    for text in 20 * list(FILES.values()):
        try:
            trees = il.read_hierarchies(StringIO(mutated(text, rng)), format="nexus")
        except il.InputError:
            n_refused += 1
        else:
            assert all(il.read_hierarchy(StringIO(tree.to_newick())) == tree for tree in trees)
    assert 20 < n_refused < 20 * len(FILES)
