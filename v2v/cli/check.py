"""`v2v check`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from v2v.cli.options import Settings
from v2v.text import printable

if TYPE_CHECKING:
    from v2v.fleet.document import Document
    from v2v.fleet.plan import Plan
