"""A table's text, written in any combination of the ways that people save it."""

import csv
import gzip
import io

import numpy as np

WAYS = {
    "delimiter": [",", ";", "\t", "|", " ", "aligned"],
    "decimal": [".", ","],
    "quoting": [csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL],
    "above": ["", "", "title", "title and blank", "padded title", "comments", "details"],
    "blank rows": ["", "", "empty", "delimiters", "spaces"],
    "below": ["", "", "blank lines", "no newline", "footnote", "comment"],
    "newline": ["\n", "\r\n", "\r"],
    "encoding": ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "utf-32"],
    "gzip": [False, False, True],
}


def random_form(rng):
    return {name: ways[rng.integers(len(ways))] for name, ways in WAYS.items()}


def saved(frame, form):
    aligned = form["delimiter"] == "aligned"
    delimiter = " " if aligned else form["delimiter"]
    gap = "NA" if aligned else ""
    rows = [list(map(str, frame.columns))] + [
        [
            gap
            if cell != cell
            else str(cell).replace(".", form["decimal"])
            if isinstance(cell, float)
            else str(cell)
            for cell in row
        ]
        for row in frame.itertuples(index=False)
    ]
    if aligned:
        widths = np.char.str_len(rows).max(axis=0)
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    else:
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter, quoting=form["quoting"]).writerows(rows)
        lines = text.getvalue().splitlines()

    padding = "" if delimiter == " " else delimiter * (frame.shape[1] - 1)
    if blank := {"empty": [""], "delimiters": [padding], "spaces": ["  "]}.get(form["blank rows"]):
        lines = [*lines[:1], *blank, *lines[1:4], *blank, *blank, *lines[4:]]
    above = {
        "title": ["Results of the second experiment, March 2024"],
        "title and blank": ["Our data", ""],
        "padded title": [f"Supplementary table 2{padding}", padding],
        "comments": ["# exported 2024-01-31", "# source: rig 3, day 2"],
        "details": [f"Date:{delimiter}2024-01-31", f"Version{delimiter}2", ""],
    }.get(form["above"], [])
    below = {
        "blank lines": ["", "", ""],
        "footnote": ["", f"Measured by the second team{padding}", ""],
        "comment": ["# end of file", ""],
        "no newline": [],
    }.get(form["below"], [""])
    content = form["newline"].join([*above, *lines, *below]).encode(form["encoding"])
    return gzip.compress(content) if form["gzip"] else content
