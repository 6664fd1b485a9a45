"""What the bindings add to the crate, whose own tests cover the signal processing."""

import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from v2v._native import phy


def test_airtime_needs_no_numpy():
    script = (
        "import sys; from v2v._native import phy; "
        "assert phy.frame_samples(300, 6) == 4480 and 'numpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("rate_mbps", phy.RATES_MBPS)
def test_airtime_follows_the_standard_at_any_length(rate_mbps):
    for length in (0, 1, 300, phy.MAX_PSDU_BYTES, 50_000):
        symbols = math.ceil((16 + 8 * length + 6) / (8 * rate_mbps))
        assert phy.frame_samples(length, rate_mbps) == 400 + 80 * symbols


@pytest.mark.parametrize("rate_mbps", phy.RATES_MBPS)
def test_frames_have_unit_power(psdu, rate_mbps):
    samples = phy.modulate(psdu(4095), rate_mbps, 93)
    assert samples.dtype == np.complex64
    assert np.mean(np.abs(samples) ** 2) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(
    ("call", "arguments", "message"),
    [
        (phy.modulate, (b"", 6, 1), "1 to 4095 bytes"),
        (phy.modulate, (bytes(4096), 6, 1), "not 4096"),
        (phy.modulate, (b"x", 54, 1), "3, 4.5, 6"),
        (phy.modulate, (b"x", 6, 0), "1 to 127"),
        (phy.modulate, (b"x", 6, 257), "not 257"),
        (phy.frame_samples, (-1, 6), "-1 bytes"),
        (phy.frame_samples, (1, math.nan), "no rate"),
        (phy.Channel, (math.nan, 0, 1), "SNR"),
        (phy.Channel, (10, 6e6, 1), "carrier offset"),
        (phy.resample, (np.zeros(1, np.complex64), -0.1, 0), "0 to 1 samples"),
        (phy.resample, (np.zeros(1, np.complex64), 0, math.nan), "clock offset"),
        (phy.decode_ideally, (np.zeros(1, np.complex64), 54, 100), "no rate"),
    ],
)
def test_bad_arguments_are_named(call, arguments, message):
    with pytest.raises(ValueError, match=message):
        call(*arguments)


@pytest.mark.parametrize("samples", [np.zeros(4), np.zeros((2, 2), np.complex64), [0j]])
def test_samples_must_be_complex64(samples):
    with pytest.raises(TypeError, match="complex64"):
        phy.Receiver().push(samples)


def test_strided_unaligned_read_only_and_empty_arrays_are_received(psdu):
    sent = psdu(50)
    samples = phy.modulate(sent, 6, 1)
    unaligned = np.frombuffer(b"\0" + samples.tobytes(), np.complex64, offset=1)
    receiver = phy.Receiver()
    for array in (np.repeat(samples, 2)[::2], samples[::-1].copy()[::-1], unaligned):
        assert receiver.push(samples[:0]) == []
        assert [frame.psdu for frame in receiver.push(array)] == [sent]


def test_the_channel_turns_the_carrier_and_works_in_place():
    samples = np.ones(100_000, np.complex64)
    out = np.empty_like(samples)
    phy.Channel(math.inf, 12_345, 1).apply(samples, out)
    expected = np.exp(2j * np.pi * 12_345 / phy.SAMPLE_RATE_HZ * np.arange(len(out)))
    assert np.abs(out - expected).max() < 1e-5

    phy.Channel(10, 0, 1).apply(samples, out)
    assert np.var(out) == pytest.approx(0.1, rel=0.02)
    phy.Channel(10, 0, 1).apply(samples, samples)
    assert np.array_equal(samples, out)
    phy.Channel(10, 0, 2).apply(np.ones_like(samples), out)
    assert not np.array_equal(samples, out)


def test_the_channel_refuses_an_output_that_it_cannot_fill():
    samples = np.zeros(8, np.complex64)
    read_only = np.frombuffer(bytes(64), np.complex64)
    for out in (samples[:4], np.zeros(16, np.complex64)[::2], read_only):
        with pytest.raises(ValueError):
            phy.Channel(10, 0, 1).apply(samples, out)


@pytest.mark.parametrize(("delay", "ppm"), [(0, 0), (1, 0), (0.3, 0), (0.7, 40), (0, -1000)])
def test_resampling_matches_the_formula_out_to_the_last_subcarrier(delay, ppm):
    n = np.arange(20_000)
    for carrier in (1, -13, 26):
        tone = np.exp(2j * np.pi * carrier / 64 * n).astype(np.complex64)
        expected = np.exp(2j * np.pi * carrier / 64 * (n * (1 + ppm * 1e-6) - delay))
        assert np.abs(phy.resample(tone, delay, ppm) - expected)[20:-20].max() < 0.005
    assert len(phy.resample(tone[:0], delay, ppm)) == 0


def test_the_ideal_receiver_needs_the_whole_frame_and_its_true_length(psdu):
    sent = psdu(100)
    samples = phy.modulate(sent, 12, 5)
    assert phy.decode_ideally(samples, 12, 100) == sent
    for burst, length in [
        (samples[:-2], 100),
        (samples, 99),
        (samples, 0),
        (samples * np.nan, 100),
    ]:
        assert phy.decode_ideally(burst, 12, length) is None


def test_threads_may_share_a_receiver(psdu):
    samples = phy.modulate(psdu(300), 6, 1)
    receiver = phy.Receiver()
    with ThreadPoolExecutor(4) as pool:
        assert [len(frames) for frames in pool.map(receiver.push, [samples] * 40)] == [1] * 40
    assert receiver.counters["frames"] == 40
