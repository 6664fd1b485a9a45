"""Drives the stand-in through gr-uhd, for its own tests. Import it only in a network namespace."""

import time

import numpy as np
import pmt
from gnuradio import blocks, gr, uhd
from usrp import standin

STREAM = uhd.stream_args("fc32", channels=[0])


def wait(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)


def burst(before=100, after=100, amplitude=0.25):
    tone = amplitude * np.exp(2j * np.pi * np.arange(2000) / 8)
    return np.concatenate([np.zeros(before), tone, np.zeros(after)])


def tag(offset, key, value):
    return gr.python_to_tag((offset, pmt.intern(key), pmt.to_pmt(value), pmt.PMT_F))


class Bench:
    """A source and a sink on one device, set up by the book unless told otherwise."""

    def __init__(self, air, args="", serial="A", rate=1e6, hz=5.9e9, offset=0, length="length"):
        self.air, self.serial = air, serial
        args = f"type=standin,serial={serial},air={air},buffer_ms=5000,{args}"
        self.source = uhd.usrp_source(args, STREAM)
        self.sink = uhd.usrp_sink(args, STREAM, length)
        for block in (self.source, self.sink):
            block.set_samp_rate(rate)
            block.set_center_freq(uhd.tune_request(hz, offset))
            block.set_normalized_gain(0.5)
        if "lo=never" not in args:
            wait(lambda: self.sink.get_sensor("lo_locked").to_bool())

    def events(self, name):
        return [e for e in standin.journal(self.air, self.serial) if e["event"] == name]

    def pass_edge(self):
        last = self.source.get_time_last_pps().get_real_secs()
        wait(lambda: self.source.get_time_last_pps().get_real_secs() != last)

    def send(self, samples=None, tags=None):
        samples = burst() if samples is None else samples
        tags = [tag(0, "length", len(samples))] if tags is None else tags
        graph = gr.top_block()
        graph.connect(blocks.vector_source_c(samples, tags=tags), self.sink)
        graph.run()

    def listen(self, during=lambda: None):
        """The samples from before `during` until after it, and their rx_time tags."""
        graph, kept = gr.top_block(), blocks.vector_sink_c()
        graph.connect(self.source, kept)
        graph.start()
        wait(lambda: kept.nitems_read(0))
        began = time.monotonic()
        during()
        enough = (time.monotonic() - began + 0.05) * self.source.get_samp_rate()
        enough += kept.nitems_read(0)
        wait(lambda: kept.nitems_read(0) > enough)
        graph.stop()
        graph.wait()
        times = [t for t in kept.tags() if str(t.key) == "rx_time"]
        return np.array(kept.data()), [(t.offset, sum(pmt.to_python(t.value))) for t in times]
