"""The PHY against other people's transmitters: gr-ieee802-11, the standard's example and radios."""

import numpy as np
import pytest

from v2v._native import phy


def matches(expected, samples, tolerance_samples=0):
    """Pairs of an expected frame and the same one as received."""
    receiver = phy.Receiver()
    frames = receiver.push(samples) + receiver.flush()
    return [
        (sent, frame)
        for sent in expected["frames"]
        for frame in frames
        if abs(frame.sample_start - sent["sample_start"]) <= tolerance_samples
        and (frame.psdu.hex(), frame.rate_mbps, frame.sample_count)
        == (sent["psdu_hex"], sent["rate_mbps"], sent["sample_count"])
    ]


@pytest.mark.parametrize(
    ("pattern", "amplitude"),
    # The standard's tables come from an inverse FFT that divides 52 subcarriers by 64.
    [("annex-*", np.sqrt(52) / 64), ("clean-*", 1)],
)
def test_the_transmitter_matches_to_the_last_bit_stored(references, pattern, amplitude):
    for expected, samples in references(f"gr-ieee802-11/{pattern}"):
        for sent in expected["frames"]:
            psdu = bytes.fromhex(sent["psdu_hex"])
            ours = phy.modulate(psdu, sent["rate_mbps"], sent["scrambler_seed"])
            theirs = samples[sent["sample_start"] :][: sent["sample_count"] + 1]
            assert np.abs(ours * amplitude * expected["scale"] - theirs).max() < 1


@pytest.mark.parametrize("pattern", ["annex-example", "clean-*"])
def test_every_clean_frame_is_received_at_its_exact_place(references, pattern):
    for expected, samples in references(f"gr-ieee802-11/{pattern}"):
        assert len(matches(expected, samples)) == expected["expected_frames"]


def test_the_wrong_fcs_of_the_1999_example_is_rejected(references):
    [(_, samples)] = references("gr-ieee802-11/annex-example-1999-bad-fcs")
    receiver = phy.Receiver()
    assert receiver.push(samples) == []
    assert receiver.counters["bad_fcs"] == 1


@pytest.mark.parametrize("pattern", ["awgn-*", "busy-*", "cfo*", "highway-*"])
def test_every_impaired_frame_is_received(references, pattern):
    for expected, samples in references(f"gr-ieee802-11/{pattern}"):
        assert len(matches(expected, samples, 8)) == expected["expected_frames"], expected["file"]


def test_every_frame_from_real_hardware_is_received(references):
    for expected, samples in references("captures/*"):
        assert len(matches(expected, samples, 8)) == expected["expected_frames"], expected["file"]


@pytest.mark.parametrize("pattern", ["awgn-*", "busy-*", "cfo*"])
def test_snr_and_carrier_offset_agree_with_the_simulated_ones(references, pattern):
    for expected, samples in references(f"gr-ieee802-11/{pattern}"):
        pairs = matches(expected, samples, 8)
        snr_db = expected["parameters"]["snr_db"]
        errors_db = [frame.snr_db - sent.get("snr_db", snr_db) for sent, frame in pairs]
        assert abs(np.mean(errors_db)) < 0.3
        assert all(abs(frame.cfo_hz - sent.get("cfo_hz", 0)) < 300 for sent, frame in pairs)
