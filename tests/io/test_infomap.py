from io import BytesIO

import pytest

import infolevels as il


def read(content, reader=il.read_hierarchy, **options):
    return reader(BytesIO(content if isinstance(content, bytes) else content.encode()), **options)


def test_infomap():
    text = (
        '# v2\n1:1:1 0.2 "a b" 1\n1:1:2 0.2 "c" 2\n1:2:1 0.2 "d" 3\n2:1:1 1e-3 "e" 4\n3:1 0 "f" 5\n'
    )
    expected = [[["a b", "c"], ["d"]], [["e"]], ["f"]]
    assert (
        read(text).to_nested() == read(text + "*Links directed\n1 2 0.1\n").to_nested() == expected
    )
    with pytest.warns(il.ResultWarning, match="share a name"):
        assert read(text.replace('"e"', '"d"')).elements.tolist() == list("12345")


def test_infomap_s_marks_of_significance_separate_like_colons():
    text = '1:1;1; 0.3 "a" 1\n1:1:2: 0.2 "b" 2\n1;2;1; 0.3 "c" 3\n2:1 0.2 "d" 4\n'
    assert read(text).to_nested() == [[["a", "b"], ["c"]], ["d"]]


def test_the_flow_in_a_clu_file_is_no_level():
    text = "# v2.8.0\n# node_id module flow\n7 1 0.25\n3 1 0.5\n5 2 0.125\n1 2 0.125\n"
    assert read(text).to_nested() == [["7", "3"], ["5", "1"]]
    assert read(text) == read("id,module\n7,1\n3,1\n5,2\n1,2\n")


def test_state_nodes_go_by_node_and_layer():
    one = read('1:1 0.25 "a" 0 1 1\n1:2 0.25 "b" 1 2 1\n2:1 0.25 "a" 2 1 2\n2:2 0.25 "b" 3 2 2\n')
    other = read('1:1 0.25 "b" 0 2 2\n1:2 0.25 "a" 2 1 2\n2:1 0.25 "a" 1 1 1\n2:2 0.25 "b" 3 2 1\n')
    assert one.members(1) == ["a (layer 1)", "b (layer 1)"]
    assert il.compare(one, other).ahmi == 1
    modules = read("# state_id module flow node_id layer_id\n0 1 0.5 4 1\n1 2 0.5 4 2\n")
    assert modules.to_nested() == [["4 (layer 1)"], ["4 (layer 2)"]]


def test_states_of_a_memory_network_go_by_their_own_numbers():
    text = '1:1 0.5 "a" 10 1\n1:2 0.25 "b" 11 2\n2:1 0.25 "a" 12 1\n'
    assert read(text).to_nested() == [["a (state 10)", "b (state 11)"], ["a (state 12)"]]


def test_a_pajek_partition():
    text = "% two clusters\n*Vertices 3\n2\n1\n2\n"
    assert read(text) == read("# node module flow\n1 1 0.4\n3 1 0.3\n2 2 0.3\n")
    assert read(text, labels=["x", "y", "z"]).to_nested() == [["x", "z"], ["y"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('1:1 0.5 "a" 1\n1:2 oops\n', "Line 2"),
        ("# node_id module flow\n1 1 0.5\n2 1\n", "Line 3 is not: node_id module flow"),
        ('1:1 0.4 "a" 1\n1:2 0.2 "b" 2\n2:1 0.4 "a" 1\n', "several modules: 'a'.*_states.tree"),
        ("# node_id module flow\n1 1 0.5\n1 2 0.5\n", "several modules: '1'"),
        ('*Vertices 2\n1 "a"\n2 "b"\n*Edges\n1 2\n', "network"),
    ],
)
def test_bad_files(text, message):
    with pytest.raises(il.InputError, match=message):
        read(text)
