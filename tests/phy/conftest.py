import json
import zlib
from random import Random

import numpy as np
import pytest


@pytest.fixture
def psdu():
    """Make a new PSDU of a given length, with a good FCS."""
    random = Random(1)

    def psdu(length):
        body = random.randbytes(length - 4)
        return body + zlib.crc32(body).to_bytes(4, "little")

    return psdu


@pytest.fixture(scope="session")
def references(shared):
    """Load the reference recordings that match a pattern, as (expected results, samples)."""

    def references(pattern):
        paths = sorted((shared / "phy").glob(f"{pattern}.expected.json"))
        assert paths
        for path in paths:
            expected = json.loads(path.read_text())
            integers = np.fromfile(path.with_name(expected["file"]), "<i2")
            yield expected, integers.astype(np.float32).view(np.complex64)

    return references
