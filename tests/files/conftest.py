import pytest


@pytest.fixture
def write(tmp_path):
    """Save a file, and return its path as a command would be given it."""

    def write(text, name="fleet.yaml", encoding="utf-8"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return str(tmp_path / name)

    return write
