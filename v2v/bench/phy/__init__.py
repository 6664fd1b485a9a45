"""The PHY's benchmarks: speed, and frame errors in white noise, in fading and under offsets."""

from typing import Any

# Every row has every key, so that a reader need not know which benchmarks there are.
_KEYS = (
    *("benchmark", "phy", "engine", "rate_mbps", "psdu_bytes"),
    *("busy", "frames", "decoded", "ms_per_cpu_s", "real_time", "times_peer"),
    *("channel", "offset_ppm", "frames_per_point", "snr_db"),
    *("above_ideal_db", "errors_at_20_db", "offset_cost_db", "note"),
)

Row = dict[str, Any]


def make_row(**values: Any) -> Row:
    return dict.fromkeys(_KEYS) | values
