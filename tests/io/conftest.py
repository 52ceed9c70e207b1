import pytest

import infolevels as il
from infolevels.io.text import delimited


@pytest.fixture(params=["seen whole", "seen from its ends"])
def read(tmp_path, monkeypatch, request):
    """Writes a file and reads it: as a small one is read, and as a large one is."""
    if request.param == "seen from its ends":
        monkeypatch.setattr(delimited, "END_BYTES", 600)

    def write_and_read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return il.read_table(tmp_path / name, **options)

    return write_and_read
