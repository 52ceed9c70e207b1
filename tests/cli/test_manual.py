"""The manual's console examples, links and lists of names."""

import doctest
import re
import shlex
from pathlib import Path

import pytest
import typer

import infolevels as il
from infolevels.cli import app

ROOT = Path(__file__).parents[2]
PAGES = {
    path: path.read_text("utf-8") for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}
EXAMPLES = [
    example.partition("\n")[::2]
    for text in PAGES.values()
    for block in re.findall(r"```console\n(.*?)```", text, re.DOTALL)
    for example in re.split(r"^\$ infolevels ", block, flags=re.MULTILINE)[1:]
]


@pytest.mark.parametrize(("command", "shown"), EXAMPLES, ids=[command for command, _ in EXAMPLES])
def test_an_example_prints_what_is_shown(cli, example_files, command, shown):
    run = cli(*shlex.split(command))
    assert run.status == 0, run.err
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.OutputChecker().check_output(shown, run.out, flags), run.out


def test_the_options_in_other_examples_exist():
    commands = typer.main.get_command(app).commands
    lines = re.findall(r"^infolevels (\w+) (.*)", "\n".join(PAGES.values()), re.MULTILINE)
    assert lines
    for name, arguments in lines:
        commands[name].make_context(name, shlex.split(arguments, comments=True))


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", text):
            target = (page.parent / name).resolve() if name else page
            assert target.exists(), (page.name, name)
            headings = re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.MULTILINE)
            assert anchor in ["", *(h.lower().replace(" ", "-") for h in headings)], (
                page.name,
                anchor,
            )


def test_the_api_page_has_every_public_name():
    words = set(re.findall(r"\w+", PAGES[ROOT / "docs" / "api.md"]))
    assert set(il.__all__) - words == {"__version__"}
