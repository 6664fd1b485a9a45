"""The process that runs the flowgraph."""

import gc
from multiprocessing.connection import Connection

from v2v.drivers.messages import BATCH_NS, Batch, Order, Ready
from v2v.errors import RunError
from v2v.model import SECOND
from v2v.radio.loopback import Settings, open_radio

_STALLED_BATCHES = 50


def serve(supervisor: Connection) -> None:
    radio = open_radio(Settings(**supervisor.recv()))
    gc.freeze()
    supervisor.send(Ready(radio.address, radio.engine, radio.versions))
    clock, listeners = supervisor.recv()
    radio.start(listeners)
    supervisor.send(Batch())
    samples = still = 0
    while not (supervisor.poll(BATCH_NS / SECOND) and supervisor.recv() is Order.FINISH):
        counters = radio.counters()
        # A block that raises ends its own thread only, and the process would seem well.
        samples, still = counters["samples"], (still + 1) * (counters["samples"] == samples)
        if still == _STALLED_BATCHES:
            raise RunError("the radio's stream of samples has stopped.")
        supervisor.send(Batch(counters=counters, sent_until_ns=clock.now_ns()))
    radio.stop()
    supervisor.send(Batch(counters=radio.counters(), final=True))
