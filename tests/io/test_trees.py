import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import linkage

import infolevels as il
from infolevels import Hierarchy

nested = Hierarchy.from_nested
MATRIX = linkage(np.random.default_rng(0).normal(size=(12, 2)), "average")
RANKS = pd.DataFrame(
    {
        "species": [f"espèce {i}" for i in range(24)],
        "order": [f"O{i // 12}" for i in range(24)],
        "family": [f"F{i // 6}" for i in range(24)],
        "genus": [f"G{i // 2}" for i in range(24)],
    }
)
TAXONOMY = Hierarchy.from_labels(RANKS.set_index("species"))
LINEAGES = pd.DataFrame({"id": RANKS["species"], "taxon": RANKS.iloc[:, 1:].agg("; ".join, axis=1)})


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, reader=il.read_hierarchy, **options):
        (tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
        return reader(tmp_path / "file", **options)

    return write_and_read


def test_json(read):
    assert read("[[0, 1], [2]]").to_nested() == [[0, 1], [2]]
    assert read('[[["(a"], ["b"]], ["c"]]').to_nested() == [[["(a"], ["b"]], ["c"]]
    assert read("[[0, 0, 2], [0, 0, 0], [0]]", labels=["x", "y", "z"]) == nested(
        [["x", "y"], ["z"]]
    )


TABLES = {
    "clean": RANKS.to_csv(index=False),
    "no header": RANKS.to_csv(index=False, header=False),
    "semicolons, cp1252": RANKS.to_csv(index=False, sep=";").encode("cp1252"),
    "title": "Our taxa\n\n" + RANKS.to_csv(index=False, sep="\t"),
    "R's row names": RANKS.set_index("species").to_csv(index_label=""),
    "row numbers too": RANKS.to_csv(),
    "sorted, with row numbers": RANKS.iloc[np.arange(24) * 5 % 24].to_csv(),
    "row numbers, names last": RANKS[["order", "family", "genus", "species"]].to_csv(),
    "finest first": RANKS[["species", "genus", "family", "order"]].to_csv(index=False),
    "names last": RANKS[["order", "family", "genus", "species"]].to_csv(index=False),
    "lineages": LINEAGES.assign(confidence=0.98765).to_csv(index=False, sep="\t"),
    "lineages after commas": LINEAGES.to_csv(index=False),
    "lineages, no header": LINEAGES.to_csv(index=False, header=False),
}


@pytest.mark.parametrize("form", TABLES)
def test_forms_of_a_table(read, form):
    assert read(TABLES[form]) == TAXONOMY


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1\tk__A; p__X\n2\tk__B; p__Y\n3\tk__B; p__Y\n", [[["1"]], [["2", "3"]]]),
        ("a,A,z\nb,A,x\nc,B,y\nd,B,y\n", [[["a"], ["b"]], [["c", "d"]]]),
        ("u,,\nb,A,x\nc,A,y\nd,A,y\n", [[["b"], ["c", "d"]], ["u"]]),
        ("id\ttaxon\na\tB(100);F(98);\nb\tB(99);F(71);\n", [[["a", "b"]]]),
        ("id\ttaxon\na\tA;x\nb\tA\nc\tB\nd\tB\ne\tA;NA\n", [[["a"], ["b", "e"]], ["c", "d"]]),
        ("id\ttaxon\na\tk__A|p__X\nb\tk__A|p__Y\n", [[["a"], ["b"]]]),
        ("level,gene_id\nA,7\nA,3\nB,5\n", [["7", "3"], ["5"]]),
        ("1,2\n2,1\n3,1\n4,3\n5,3\n", [["1"], ["2", "3"], ["4", "5"]]),
        ("level1,sample,level2\nA,p,x\nA,q,x\nB,r,y\n", [[["p", "q"]], [["r"]]]),
        ("1,2,0.1\n3,4,0.2\n5,6,0.2\n7,8,0.2\n", [[[0], [1]], [2], [3], [4]]),
        (
            "id,level,type\na,1,w\nb,2,x\nc,2,y\nd,2,y\ne,3,CD4; naive\n",
            [[["a"]], [["b"], ["c", "d"]], [["e"]]],
        ),
        ("Name, first;rank\nLee, J;A\nDoe, K;A\nKim, M;B\n", [["Lee, J", "Doe, K"], ["Kim, M"]]),
        ("celltype\nT cell\nT cell\nB cell\n", [[0, 1], [2]]),
    ],
)
def test_small_tables(read, text, expected):
    assert read(text) == nested(expected)


def test_a_doubtful_header_is_pointed_out(read):
    with pytest.warns(il.ResultWarning, match="'a', 'z', as a header"):
        read("a,z\nb,x\nc,x\nd,y\n")


def test_named_levels_keep_their_order(read):
    with pytest.warns(il.ResultWarning, match="do not nest"):
        tree = read(TABLES["clean"], levels=["genus", "order"])
    assert tree.to_labels().nunique().tolist() == [12, 12]


def test_labels_stay_text(read):
    tree = read("id,part\n007,1.1\n7,1.10\n07,1.1\n")
    assert tree.to_nested() == [["007", "07"], ["7"]]


def test_levels_that_do_not_nest(read):
    text = "cell,reads,res.0.5,res.0.10\na,12,0,0\nb,9,0,0\nc,31,0,1\nd,9,1,1\ne,4,1,1\n"
    with pytest.warns(il.ResultWarning) as caught:
        assert read(text) == nested([[["a", "b"]], [["c"], ["d", "e"]]])
    assert "left out 'reads'" in str(caught[0].message)
    assert "1 element of 5" in str(caught[1].message)
    assert read(text, levels="*.5") == nested([["a", "b", "c"], ["d", "e"]])


def test_merge_matrices(read, tmp_path):
    tree = Hierarchy.from_linkage(MATRIX)
    merge = np.where(MATRIX[:, :2] < 12, -1 - MATRIX[:, :2], MATRIX[:, :2] - 11).astype(int)
    frame = pd.DataFrame(merge, range(1, 12), ["V1", "V2"])
    np.savetxt(tmp_path / "z.txt", MATRIX)
    np.save(tmp_path / "z.npy", MATRIX)
    assert il.read_hierarchy(tmp_path / "z.txt") == il.read_hierarchy(tmp_path / "z.npy") == tree
    assert read(pd.DataFrame(MATRIX).to_csv(sep=";", decimal=",")) == tree
    assert read(frame.to_csv()) == read(frame.to_csv(index_label="step")) == tree
    assert read(pd.DataFrame(MATRIX[:, :2].astype(int)).to_csv(index=False)) == tree
    assert read(pd.DataFrame(MATRIX[:, :3] + [1, 1, 0]).to_csv(index=False, header=False)) == tree
    with_heights = frame.assign(h=MATRIX[:, 2]).to_csv(sep=" ", header=False, index=False)
    assert read(with_heights).cut(heights=1) == tree.cut(heights=1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("[[1, 2], [3]", "Not valid JSON"),
        ('{"a": 1}', "objects"),
        ("[[1, 2, 2], [3, 5, 7]]", "more than once: 2"),
        (pd.DataFrame(MATRIX[:-1].round(2)).to_csv(index=False, header=False), "incomplete"),
        ("level1,level2\nA,7\nA,3\nB,5\n", "--element-column or --levels"),
        ("id,level1,level2\na,T,CD4; naive\nb,T,CD4; memory\n", "with --levels"),
        ("id,RNA_res.1,SCT_res.1\na,0,0\nb,0,1\n", "several series"),
        ("id,genes,k\n" + "".join(f"c{i},{i * 7 % 50},{i % 3}\n" for i in range(60)), "'genes'"),
        ("[" * 100_000 + "1" + "]" * 100_000, "Newick"),
        ("Ohio\nNew York\nUtah\n", "--labels"),
        (RANKS.replace("espèce 3", "espèce 2").to_csv(index=False), "more than once: 'espèce 2'"),
        (pd.DataFrame(MATRIX[1:]).to_csv(), "incomplete or damaged"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files(read, text, message):
    with pytest.raises(il.InputError, match=message):
        read(text)


def test_every_public_file_loads_or_says_why_not(shared):
    refusals = {}
    for path in (shared / "hierarchies").iterdir():
        try:
            with warnings.catch_warnings(action="ignore", category=il.ResultWarning):
                assert len(il.read_hierarchies(path)[0]) >= 20
        except il.InputError as error:
            refusals[path.name] = str(error)
    assert "'ADH2', 'ADH1'" in refusals.pop("ADH.nhx")
    assert "--labels" in refusals.pop("usarrests_labels.txt")
    assert "not a hierarchy" in refusals.pop("reference_values.json")
    assert "measurements" in refusals.pop("animals.csv")
    assert not refusals


def test_public_files_that_should_agree(shared):
    def load(name, **options):
        return il.read_hierarchy(shared / "hierarchies" / name, **options)

    assert load("netscience_seed1.tree") == load("netscience_seed1.ftree")
    assert (len(load("science2001.stree")), len(load("science2003.stree"))) == (7170, 7323)
    assert load("RAxML_bipartitions.H3") == load("RAxML_bipartitionsBranchLabels.H3")
    numbered, named = load("APG_Angiosperms.newick"), load("APG_Angiosperms.nexus")
    assert np.array_equal(numbered.tree.parent, named.tree.parent)
    assert len(il.read_hierarchies(shared / "hierarchies/pythonidae.mb.run1.t")) == 101
    dune = pd.read_csv(shared / "hierarchies/dune_taxon.csv", index_col=0).iloc[:, ::-1]
    assert load("dune_taxon.csv") == Hierarchy.from_labels(dune, finest_first=False)
    labels = shared / "hierarchies/usarrests_labels.txt"
    for name in ("usarrests_average_merge.csv", "usarrests_average_merge_height.txt"):
        cut = load(name, labels=labels).cut(n_clusters=[2, 4, 8, 16])
        assert cut == load("usarrests_average_cutree.csv")


def test_module_paths_in_a_table(read):
    expected = nested([[["a", "b"], ["c"]], [["d"]]])
    assert read("name,path\na,1:1\nb,1:1\nc,1:2\nd,2:1\n") == expected
    assert read("name,path\na,1:1:1\nb,1:1:2\nc,1:2:1\nd,2:1:1\n") == expected


def test_the_margins_of_a_level_table(read):
    assert read(f"Element,Ranks,,\n{TABLES['clean']}") == TAXONOMY
    assert read(f"Our taxa,,,\n,,,\n{TABLES['no header']}") == TAXONOMY
    assert read(RANKS.assign(notes="checked").to_csv(index=False)) == TAXONOMY
    assert (
        read(RANKS.assign(notes=12 * ["new", "old"]).to_csv(index=False), drop="notes") == TAXONOMY
    )
    for table in (RANKS.T.to_csv(header=False), RANKS.set_index("species").T.to_csv()):
        assert read(table, transpose=True) == TAXONOMY
    with pytest.warns(il.ResultWarning, match="'Total'"):
        assert read(f"{TABLES['clean']}Total,2,4,12\n") == TAXONOMY
    assert read("id,1,2\na,1,1\nb,1,2\nc,2,3\n") == nested([[["a"], ["b"]], [["c"]]])
