"""Cut captures into seeds: seed.py TARGET CORPUS CAPTURE..."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha1
from pathlib import Path

from v2v._native.decode import LAYERS
from v2v.decode.source import Source
from v2v.errors import InputError

_FRAMES = 20


def seeds(target: str, path: Path) -> Iterator[bytes]:
    yield path.read_bytes()[:1500]
    with suppress(InputError), Source(path, "") as source:
        if target == "certificate":
            yield from (octets for _, octets in source.reader().survey(0)[0])
        elif target == "frame":
            for _, layer, packet in source.reader().packets()[:_FRAMES]:
                yield bytes([LAYERS.index(layer or "ethernet")]) + packet
        elif target != "file":
            yield from (packet for *_, packet in source.reader().packets()[:_FRAMES])


if __name__ == "__main__":
    target, corpus, *captures = sys.argv[1:]
    for capture in captures:
        for seed in seeds(target, Path(capture)):
            Path(corpus, sha1(seed).hexdigest()).write_bytes(seed)
