import pytest

import infolevels as il
from infolevels.io.text import decoding


@pytest.fixture(params=["held", "in place"])
def read(tmp_path, monkeypatch, request):
    """Writes a file and reads it: as a small one is read, and as a large one is."""
    if request.param == "in place":
        monkeypatch.setattr(decoding, "LARGE_BYTES", 0)

    def write_and_read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return il.read_table(tmp_path / name, **options)

    return write_and_read
