"""A receive flowgraph, fed from a file of complex64 samples as fast as it will go."""

from typing import Any

from gnuradio import blocks, gr

from v2v.radio.blocks import Receiver
from v2v.radio.gateway import STREAM_BUFFER


class Playback:
    def __init__(self, path: str, sample_count: int, phy: str) -> None:
        """The file repeats until `sample_count` samples have been played."""
        gr.logging().set_default_level(gr.log_levels.warn)
        source = blocks.file_source(gr.sizeof_gr_complex, path, True)
        head = blocks.head(gr.sizeof_gr_complex, sample_count)
        for block in (source, head):
            block.set_min_output_buffer(STREAM_BUFFER)
        self._receiver, self._store = Receiver(phy), blocks.message_debug()
        self._graph = gr.top_block("v2v playback")
        self._graph.connect(source, head, self._receiver)
        self._graph.msg_connect(self._receiver, "out", self._store, "store")
        self.run = self._graph.run

    def pdus(self) -> list[Any]:
        return [self._store.get_message(index) for index in range(self._store.num_messages())]
