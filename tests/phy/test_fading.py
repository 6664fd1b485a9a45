"""The fading models, against their statistics worked out from the published tables."""

import numpy as np
import pytest

from v2v._native import phy

# Delay in ns, power in dB and Doppler shift in Hz of each path after the steady one.
TABLES = {
    "highway-los": [(100, -10, 689), (167, -15, -492), (500, -20, 886)],
    "highway-nlos": [(200, -2, 689), (433, -5, -492), (700, -7, 886)],
    "urban-los": [(117, -8, 236), (183, -10, -157), (333, -15, 492)],
    "urban-nlos": [(267, -3, 295), (400, -5, -98), (533, -10, 591)],
}
FILTER_DELAY = 12


def gains(model, hz, count, seeds):
    """The channel's gain for a tone, by seed and sample."""
    tone = np.exp(2j * np.pi * hz / 1e7 * np.arange(count)).astype(np.complex64)
    faded = np.array([phy.fade(tone, model, seed)[FILTER_DELAY:][:count] for seed in range(seeds)])
    return (faded / tone)[:, 40:-40]


@pytest.mark.parametrize("model", phy.FADING_MODELS)
def test_power_delays_and_doppler(model):
    delays_ns, powers_db, shifts_hz = np.array([(0, 0, 0), *TABLES[model]]).T
    powers = 10 ** (powers_db / 10) / (10 ** (powers_db / 10)).sum()

    centre = gains(model, 0, 81, 4000)[:, 0]
    for hz in (0, 1e6, -4e6):
        other = gains(model, hz, 81, 4000)[:, 0]
        expected = powers @ np.exp(-2j * np.pi * hz * delays_ns * 1e-9)
        assert np.mean(other * centre.conj()) == pytest.approx(expected, abs=0.04)
        assert np.mean(abs(other) ** 2) == pytest.approx(1, abs=0.04)

    over_time = gains(model, 0, 5081, 2000)
    cosines = np.cos(np.linspace(0, np.pi / 2, 500))
    expected = powers @ np.exp(2j * np.pi * 500e-6 * np.outer(shifts_hz, cosines)).mean(axis=1)
    assert np.mean(over_time[:, 5000] * over_time[:, 0].conj()) == pytest.approx(expected, abs=0.04)


def test_an_unknown_model_is_refused():
    with pytest.raises(ValueError, match="moon"):
        phy.fade(np.zeros(1, np.complex64), "moon", 1)
