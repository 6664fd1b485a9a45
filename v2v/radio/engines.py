"""Choosing what carries the samples."""

from v2v import phys
from v2v.radio import backends
from v2v.radio.direct import Direct
from v2v.radio.settings import Radio, Settings


def open_radio(settings: Settings) -> Radio:
    plain = settings.phy == phys.BUILTIN and not (settings.usrp or settings.flowgraph)
    if plain and not backends.gnuradio_version():
        return Direct(settings)
    backends.load(settings.phy)

    from v2v.radio import graphs, grc

    graphs.quieten()
    if settings.flowgraph:
        return grc.load(settings)
    return graphs.usrp(settings) if settings.usrp else graphs.loopback(settings)
