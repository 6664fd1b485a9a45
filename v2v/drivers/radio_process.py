"""The process that runs the flowgraph."""

import gc
import threading
from multiprocessing.connection import Connection
from typing import Any

from v2v.drivers.messages import BATCH_NS, Batch, Clock, Order, Ready, Record
from v2v.errors import RunError
from v2v.model import SECOND
from v2v.radio.engines import open_radio

_STALLED_BATCHES, _ENDED_BATCHES = 60, 8
_STOPPED = "the radio's stream of samples has stopped: a block has failed or finished."
_STOP_S = 0.5


def serve(supervisor: Connection) -> None:
    counters = _operate(supervisor)
    # Only its destructor makes UHD switch a transmitter's oscillator off and release the device.
    gc.unfreeze()
    gc.collect()
    supervisor.send(Batch(counters=counters, final=True))


def _operate(supervisor: Connection) -> dict[str, int]:
    settings, records = supervisor.recv()
    radio = open_radio(settings)
    tape = radio.tap() if records else None
    gc.freeze()
    facts: dict[str, Any] = {
        "engine": radio.engine,
        "versions": radio.versions,
        "radios": radio.devices,
    }
    facts["notes"] = radio.notes
    supervisor.send(Ready(radio.address, facts, radio.gps()))
    clock, listeners = supervisor.recv()
    radio.start(listeners)

    def count() -> dict[str, int]:
        return radio.counters() | (tape.counters if tape else {})

    samples, still = None, 0
    try:
        supervisor.send(Batch())
        while True:
            order = supervisor.recv() if supervisor.poll(BATCH_NS / SECOND) else None
            if order is Order.FINISH:
                break
            if isinstance(order, Clock):
                clock = order
            if isinstance(order, Record) and tape:
                tape.start(order.meta_path, clock.offset_ns)
            counters = count()
            supervisor.send(Batch(counters=counters, sent_until_ns=clock.now_ns(), gps=radio.gps()))
            radio.check()
            # A block that raises ends its own thread only, and the process would seem well.
            before, samples = samples, counters.get("samples")
            still = (still + 1) * (samples is not None and samples == before)
            if still == _STALLED_BATCHES:
                raise RunError(_STOPPED)
        # A USRP's stalls are its watchdog's business, and are counted.
        if still >= _ENDED_BATCHES and not radio.devices:
            raise RunError(_STOPPED)
        radio.stop()
    except BaseException:
        # A broken graph may never stop, but a USRP should at least be told to.
        stopping = threading.Thread(target=radio.stop, daemon=True)
        stopping.start()
        stopping.join(_STOP_S)
        raise
    finally:
        if tape:
            tape.stop()
    return count()
