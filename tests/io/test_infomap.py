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
