import sys
from typing import NamedTuple

import pytest

from infolevels.cli import main


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Run the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["infolevels", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return Run(exit_info.value.code, *capsys.readouterr())

    return run
