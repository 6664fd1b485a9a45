"""Checks of a host and of a link, each with its remedy."""

from typing import NamedTuple

OK, ADVICE, FAILED = "ok", "advice", "failed"


class Finding(NamedTuple):
    status: str
    detail: str
    remedy: str = ""
