import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def need():
    """Skip for want of something optional, except in CI, where everything must be there."""

    def need(present, what):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")

    return need


@pytest.fixture(scope="session")
def shared(need):
    need(SHARED.is_dir(), "other people's recordings, captures and traces in ../shared/data")
    return SHARED


@pytest.fixture
def cli(tmp_path):
    """Run the installed `v2v` command in an empty folder."""

    def cli(*args, stdin=None):
        command = [Path(sys.executable).with_name("v2v"), *map(str, args)]
        return subprocess.run(
            command, input=stdin, cwd=tmp_path, capture_output=True, text=True, timeout=120
        )

    return cli
