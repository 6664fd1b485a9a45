"""Samples through a receiver. Each function returns frames without their FCS, and the CPU time."""

import multiprocessing
import signal
import tempfile
import time
from multiprocessing.connection import Connection

from v2v._native import phy
from v2v.errors import RunError
from v2v.radio.air import Samples
from v2v.radio.modem import without_fcs

_BUFFER = 1 << 15
# Imported once for all the flowgraphs' processes. A module that is missing is passed over.
_PRELOADED = ["v2v.cli", __name__, "v2v.radio.playback", "v2v.radio.gr_ieee802_11"]


def through_kernel(samples: Samples, repeats: int = 1) -> tuple[list[bytes], float]:
    receiver = phy.Receiver()
    buffers = [samples[start : start + _BUFFER] for start in range(0, len(samples), _BUFFER)]
    started_s = time.process_time()
    decoded = [without_fcs(frame) for part in buffers * repeats for frame in receiver.push(part)]
    return decoded, time.process_time() - started_s


def through_flowgraph(name: str, samples: Samples, repeats: int = 1) -> tuple[list[bytes], float]:
    """Each flowgraph gets a process of its own.

    GNU Radio never frees one that has Python blocks, and seventy of gr-ieee802-11's would use up
    the host's shared memory segments.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_PRELOADED)
    with tempfile.NamedTemporaryFile() as file:
        try:
            file.write(samples.data)
            file.flush()
        except OSError as error:
            raise RunError(f"{file.name}: {error.strerror}. Set TMPDIR to a larger disk.") from None
        ours, theirs = context.Pipe(duplex=False)
        arguments = (file.name, repeats * len(samples), name, theirs)
        process = context.Process(target=_play, args=arguments, daemon=True)
        with ours:
            with theirs:
                process.start()
            try:
                result: tuple[list[bytes], float] = ours.recv()
            except EOFError:
                process.join()
                raise RunError(f"{name}'s flowgraph died with status {process.exitcode}.") from None
    process.join()
    return result


def _play(path: str, sample_count: int, name: str, results: Connection) -> None:
    from v2v.radio import pdu
    from v2v.radio.playback import Playback

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends this process as it exits.
    playback = Playback(path, sample_count, name)
    started_s = time.process_time()
    playback.run()
    cpu_s = time.process_time() - started_s
    results.send(([pdu.frame_in(message) or b"" for message in playback.pdus()], cpu_s))
