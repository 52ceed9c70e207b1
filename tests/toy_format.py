"""A whole table format in one module: a line that marks it, and then the columns as JSON."""

import json
from pathlib import Path

import pandas as pd

from infolevels.io.formats import FileTable, TableFormat, register
from infolevels.io.options import TableFileOptions
from infolevels.io.source import Source

SIGNATURE = b"toy table\n"


def write_toy(frame: pd.DataFrame, path: str | Path) -> None:
    Path(path).write_bytes(SIGNATURE + json.dumps(frame.to_dict("list")).encode())


def read(source: Source, options: TableFileOptions) -> FileTable:
    with source.open() as stream:
        stream.readline()
        return FileTable(pd.DataFrame(json.load(stream)), "toy")


register(
    TableFormat(name="toy", recognises=lambda source: source.start.startswith(SIGNATURE), read=read)
)
