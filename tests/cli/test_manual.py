"""The manual's console examples, its links, and what its site lists."""

import doctest
import re
import runpy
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


@pytest.fixture(scope="module")
def site():
    return runpy.run_path(str(ROOT / "docs" / "conf.py"))


def test_the_site_s_contents_list_every_page():
    docs = ROOT / "docs"
    files = [*docs.glob("*.md"), *docs.glob("reference/*.rst")]
    pages = {path.relative_to(docs).with_suffix("").as_posix() for path in files}
    assert pages - set(PAGES[docs / "index.md"].splitlines()) == {"index"}


def test_the_reference_has_every_public_name_once(site):
    pages = ROOT.glob("docs/reference/*.rst")
    text = "".join(site["reference_entries"](f"reference/{page.stem}") for page in pages)
    public = [
        f"{module.__name__}.{name}"
        for module in (il, il.datasets, il.neural)
        for name in module.__all__
        if callable(getattr(module, name))
    ]
    assert sorted(re.findall(r"auto(?:function|class):: (.*)", text)) == sorted(public)


@pytest.mark.parametrize(
    ("folder", "written", "on_the_site"),
    [
        (".", "docs/files.md#hierarchies", "files.md#hierarchies"),
        (".", "CONTRIBUTING.md", "contributing.md"),
        (".", "LICENSE", "../LICENSE"),
        ("docs", "../CONTRIBUTING.md#layout", "contributing.md#layout"),
        ("docs", "#measures", "#measures"),
    ],
)
def test_the_site_adapts_links(site, folder, written, on_the_site):
    assert site["with_site_links"](f"[a]({written})", ROOT / folder) == f"[a]({on_the_site})"
