"""Reports, notebooks and saved files, for every command."""

import base64
import hashlib
import io
import json
import shlex
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import infolevels as il

NAMES = ["=1+2", "<b>", "[red]", "$x{$", "短&amp;"]
TABLE = il.datasets.full_adder(n_rows=400, noise=0.05, rng=0).set_axis(NAMES, axis=1)
TREES = [il.Hierarchy.from_nested([NAMES[:k], NAMES[k : k + 1], NAMES[k + 1 :]]) for k in (1, 2, 3)]
COMMANDS = {
    "orders": ["t.csv", "--resamples", "39"],
    "scan": ["t.csv", "--resamples", "39"],
    "tree": ["t.csv", "--resamples", "5"],
    "compare": ["a.csv", "b.nwk"],
    "ensemble": ["a.csv", "b.nwk", "c.nwk"],
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.texts = set(), [], []
        self.feed(html)
        self.text = "\n".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data.strip())

    def drawn_texts(self):
        drawings = (base64.b64decode(address.partition(",")[2]) for address in self.addresses)
        return {text for svg in drawings for text in ElementTree.fromstring(svg).itertext()}


def report(name="r.html"):
    return Page(Path(name).read_text(encoding="utf-8"))


@pytest.fixture(autouse=True)
def files(cli):
    TABLE.to_csv("t.csv", index=False)
    TREES[0].to_labels().to_csv("a.csv")
    for name, tree in zip("bc", TREES[1:], strict=True):
        Path(f"{name}.nwk").write_text(tree.to_newick(), encoding="utf-8")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_report_stands_alone_and_can_be_repeated(cli, command, tmp_path):
    first, *others = COMMANDS[command]
    run = cli(command, tmp_path / first, *others, f"--report={tmp_path / 'r.html'}", "--json")
    assert run.status == 0, run.err
    page, content = report(), json.loads(run.out)
    assert all(address.startswith("data:image/svg+xml") for address in page.addresses)
    assert not page.tags & {"b", "script", "link", "iframe"}
    assert set(NAMES) <= page.drawn_texts()
    assert any(name in page.text for name in NAMES)
    assert hashlib.sha256(Path(first).read_bytes()).hexdigest() in page.text
    assert content["versions"]["numpy"] in page.texts
    assert "How each column was treated" in page.texts
    assert str(tmp_path) not in page.text

    typed = next(text for text in page.texts if text.startswith(f"infolevels {command}"))
    assert typed.endswith("--seed 0")
    assert cli(*shlex.split(typed)[1:]).out == run.out
    assert (report().texts, report().drawn_texts()) == (page.texts, page.drawn_texts())


def test_a_report_accounts_for_every_column_and_note(cli):
    rng = np.random.default_rng(0)
    extra = {"id": range(400), "flat": 1, "x": rng.random(400), "n": 2, "junk": 0}
    Path("t.csv").write_text(TABLE.assign(**extra).to_csv(index=False) + "\nMade by hand\n")
    options = ["--target", "<b>", "--weights", "n", "--drop", "j*", "--resamples", "0"]
    run = cli("orders", "t.csv", *options, "--max-order", "2", "--report", "r.html")
    cells = [text for text in report().texts if text]
    assert run.out.splitlines()[0] in cells
    assert all(line in cells for line in run.err.splitlines())
    treated = cells[cells.index("How each column was treated") :]
    after = {name: treated[treated.index(name) + 1 :][:2] for name in [*extra, "<b>"]}
    assert after.pop("junk")[0] == "left out: by request"
    assert after == {
        "id": ["left out", "identifier column"],
        "flat": ["left out", "constant column"],
        "x": ["variable", "3 quantile bins"],
        "n": ["weights", "weighs the rows"],
        "<b>": ["target", "discrete"],
    }


def test_results_are_tables_in_a_notebook():
    profile = il.decompose(TABLE, n_resamples=0)
    results = [profile, il.scan(TABLE, n_resamples=0), il.variable_tree(TABLE, n_resamples=0)]
    for result in [*results, il.compare(*TREES[:2]), il.ensemble(TREES)]:
        page = Page(result._repr_html_())
        assert page.tags & {"table", "b"} == {"table"}
        assert result.headline in page.texts
    shown = Page(profile._repr_html_()).texts
    assert all(f"{value:.4f}" in shown for value in profile.to_frame()["local_difference"])
    profile.save_report("r.html")
    assert profile.headline in report().texts


def test_headlines_of_hierarchies():
    a, b = [[[1, 2], [3, 4]], [5, 6, 7, 8]], [[[1, 3], [2, 4]], [5, 6, 7, 8]]
    assert "agree at every level" in il.compare(a, a).headline
    assert f"{il.ahmi(a, b):.0%} of the agreement" in il.compare(a, b).headline
    assert "first differ at level 2 of 2" in il.compare(a, b).headline
    assert "no more than chance" in il.compare([[1, 2], [3, 4]], [[1, 3], [2, 4]]).headline
    assert "number 1 is the most typical" in il.ensemble([b, a, a]).headline
    assert "agree at every level" in il.ensemble([a, a]).headline


def test_standard_input_and_workbooks(cli, monkeypatch):
    def piped(name, *arguments):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path(name).read_bytes())))
        return cli(*arguments)

    with pd.ExcelWriter("t.xlsx", engine="openpyxl") as book:
        TABLE.add_prefix("v").to_excel(book, sheet_name="data", index=False)
        for name, tree in zip("ab", TREES, strict=False):
            tree.to_labels().rename("v{}".format).to_excel(book, sheet_name=name)
    options = ["--resamples", "0", "--json"]
    run = piped("t.xlsx", "orders", "-", "--sheet", "data", *options)
    assert "Read 400 rows of 5 columns from standard input (sheet 'data')" in run.err
    assert (
        json.loads(run.out)["orders"] == json.loads(cli("orders", "t.csv", *options).out)["orders"]
    )
    run = piped("t.xlsx", "compare", "-", "-", "--sheet", "a", "--sheet", "b", "--json")
    assert json.loads(run.out)["ahmi"] == pytest.approx(il.ahmi(*TREES[:2]))


def test_columns_with_a_role_survive_keep(cli):
    run = cli("scan", "t.csv", "--keep", "[=<]*", "--target", "[red]", "--order", "2", "--json")
    assert json.loads(run.out)["groups"][0]["variables"] == NAMES[:2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--report", "nowhere/r.html"], "folder is missing"),
        (["--report", "r" * 300 + ".html"], "Cannot write"),
        (["--report", "r.txt"], ".html"),
        (["--report", "link.html"], "would overwrite"),
        (["--report", "hard.html"], "would overwrite"),
        (["--report", "folder.html"], "not a regular file"),
    ],
)
def test_outputs_are_checked_before_anything_is_read(cli, options, message):
    Path("link.html").symlink_to("t.csv")
    Path("hard.html").hardlink_to("t.csv")
    Path("folder.html").mkdir()
    run = cli("orders", "t.csv", *options)
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert message in run.err


def test_a_private_file_stays_private(cli):
    Path("o.csv").touch(0o600)
    cli("compare", "a.csv", "b.nwk", "--output", "o.csv")
    assert (Path("o.csv").stat().st_mode & 0o777, Path("o.csv").read_text()[:5]) == (0o600, "level")
