"""A quicker way into a Python block, for blocks whose streams are all complex.

On every call GNU Radio makes and frees a Python thread state, and defines a class for each buffer.
That is some 100 µs, all under the interpreter's lock, and a frame meets several such calls.
"""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np
from gnuradio import gr

from v2v.radio.air import Samples

NO_STREAM = gr.io_signature(0, 0, 0)
ONE_STREAM = gr.io_signature(1, 1, gr.sizeof_gr_complex)
STREAM_BUFFER = 1 << 16
# Two of the longest bursts. With GNU Radio's default, a long one would be handed over in parts.
BURST_BUFFER = 1 << 18

_WRITABLE = 0x200  # PyBUF_WRITE
_address_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_view_of = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_ssize_t, ctypes.c_int)(
    ("PyMemoryView_FromMemory", ctypes.pythonapi)
)


def _samples(capsule: Any, count: int) -> Samples:
    view = _view_of(_address_in(capsule, None), count * gr.sizeof_gr_complex, _WRITABLE)
    return np.frombuffer(view, np.complex64)


class ComplexBlock(gr.basic_block):  # type: ignore[misc]
    """Subclasses write `general_work` as usual. Each side has one stream or none."""

    def __init__(self, name: str, has_input: bool, has_output: bool) -> None:
        super().__init__(name, [np.complex64] * has_input, [np.complex64] * has_output)

    def start(self) -> bool:
        # This runs on the block's own thread. A hold that is never released keeps its state alive.
        ctypes.pythonapi.PyGILState_Ensure()
        return True

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        return [1] * ninputs

    def handle_general_work(
        self, room: int, counts: Sequence[int], inputs: Sequence[Any], outputs: Sequence[Any]
    ) -> int:
        produced: int = self.general_work(
            [_samples(inputs[0], counts[0])] if inputs else [],
            [_samples(outputs[0], room)] if outputs else [],
        )
        return produced
