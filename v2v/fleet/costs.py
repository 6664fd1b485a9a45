"""Cost tables: what a processor takes over each scheme's operations. The bundled are in hw/cpu."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from v2v import bundled, registry
from v2v.fleet.document import Document
from v2v.fleet.mistakes import once_each
from v2v.fleet.schema import MEASURED, SchemeName
from v2v.fleet.section import Section, Versioned
from v2v.model import MS

STAND_IN = "pc"
"""In a simulation, this table prices what another lacks. Measuring would spoil repeatability."""

Milliseconds = Annotated[float, Field(ge=0, le=10_000)]


class Prices(Section):
    """docs/files.md explains them."""

    keygen: Milliseconds | None = None
    sign: Milliseconds | None = None
    verify: Milliseconds | None = None
    encrypt: Milliseconds | None = None
    decrypt: Milliseconds | None = None
    extract: Milliseconds | None = None
    symmetric: Milliseconds | None = None


class CostTable(Versioned):
    title: str = ""
    source: str = ""
    ms: Annotated[dict[SchemeName, Prices], once_each(registry.find)]


def read_table(cpu: str) -> CostTable:
    """By a bundled table's name, or a path."""
    return Document(bundled.cpu_tables().get(cpu, Path(cpu))).validate(CostTable)


def prices_ns(cpu: str, simulated: bool = False) -> dict[str, int]:
    """By the names that `Step.work` uses."""
    if cpu == MEASURED:
        return {}
    if simulated:
        return prices_ns(STAND_IN) | prices_ns(cpu)
    table = read_table(cpu).ms
    # A table does not say how a verification divides, so its last step bears the whole price.
    early = {f"{name} accumulate": 0 for name, one in table.items() if one.verify is not None}
    return early | {
        f"{scheme} {operation}": round(price_ms * MS)
        for scheme, prices in table.items()
        for operation, price_ms in prices.model_dump(exclude_none=True).items()
    }
