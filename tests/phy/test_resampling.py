"""The N310's 12.5 MS/s, judged against frames that never left 10 MS/s."""

import numpy as np
import pytest

from v2v._native import phy
from v2v.radio.modem import with_fcs

PSDU = with_fcs(bytes(range(256)) * 4)


@pytest.mark.parametrize("interferer_hz", [0, 6.1e6])
def test_a_frame_keeps_its_place_and_quality(gnuradio, interferer_hz):
    from gnuradio import blocks, gr

    from v2v.radio.usrp import resample

    sent = resample.up(np.pad(phy.modulate(PSDU, 27, 1), (1000, 2000)))
    if interferer_hz:  # As strong as the frame, where it would fold onto a subcarrier.
        sent += np.exp(2j * np.pi * interferer_hz / 12.5e6 * np.arange(len(sent)))
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(blocks.vector_source_c(sent), resample.down(), sink)
    graph.run()
    (frame,) = phy.Receiver().push(np.array(sink.data(), np.complex64))
    assert frame.psdu == PSDU and frame.snr_db > 40
    assert abs(frame.sample_start - 1000 + resample.LEAD_NS / 100) <= 1
