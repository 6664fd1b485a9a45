"""The hash-chain paper's measurements."""

from v2v.bench.sizes import describe
from v2v.fleet.section import Section
from v2v.reproduce.measure import Setup, Values, measure
from v2v.reproduce.values import MEASURED, Value


class Sizes(Section):
    schemes: tuple[str, ...]


@measure(Sizes)
def sizes(setup: Setup[Sizes]) -> Values:
    for scheme in setup.parameters.schemes:
        yield scheme, Value(describe(scheme, {})["overhead_bytes"], MEASURED)
