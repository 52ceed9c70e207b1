"""Every public function documents its parameters, its result, an example and its source."""

import inspect
import re

import pytest

import infolevels as il

FUNCTIONS = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (il, il.datasets)
    for name in module.__all__
    if inspect.isfunction(getattr(module, name))
}
CONSTRUCTORS = {
    f"Hierarchy.{name}": method
    for name, method in inspect.getmembers(il.Hierarchy)
    if name.startswith("from_")
}
CALLS = FUNCTIONS | CONSTRUCTORS


def sections(call):
    """The text under each underlined heading."""
    _, *pieces = re.split(r"^(\w[\w ]*)\n-{3,}$", inspect.getdoc(call) or "", flags=re.MULTILINE)
    return dict(zip(pieces[::2], map(str.strip, pieces[1::2]), strict=True))


@pytest.mark.parametrize("name", CALLS)
def test_a_call_has_the_four_sections(name):
    found = sections(CALLS[name])
    wanted = ["Parameters", "Returns", "Examples", "References"]
    assert [heading for heading in wanted if not found.get(heading)] == []
    assert ">>> " in found["Examples"]


@pytest.mark.parametrize("name", CALLS)
def test_a_call_explains_each_of_its_parameters_once(name):
    # An entry is a line of names, perhaps with a type, above an indented explanation.
    text = sections(CALLS[name]).get("Parameters", "")
    entries = re.findall(r"^(\S[^:\n]*).*\n +\S", text, re.MULTILINE)
    explained = [parameter for entry in entries for parameter in re.findall(r"\w+", entry)]
    assert sorted(explained) == sorted(inspect.signature(CALLS[name]).parameters)
