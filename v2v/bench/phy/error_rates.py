"""The SNR that each receiver needs: in white noise, in fading, and with an oscillator off."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from v2v import phys
from v2v._native import phy
from v2v.bench.phy import Row, make_row
from v2v.bench.phy.link import AWGN, IDEAL, Link, count_lost
from v2v.bench.phy.sweep import MAX_SNR_DB, PROBE_FRAMES, Sweep

_OFFSET_PPM = 40  # Two radios, each at the 20 ppm that 802.11 allows, in opposite directions.
_FADING_SNR_DB = 20.0
_GR_MAX_PSDU_BYTES = 1528


def _pairs(*cases: tuple[float, int]) -> list[Link]:
    return [Link(*case, offset_ppm=ppm) for case in cases for ppm in (0, _OFFSET_PPM)]


_PLOTTED = {
    "awgn": [Link(rate_mbps, 300) for rate_mbps in phy.RATES_MBPS],
    "fading": [Link(6.0, 300, model) for model in phy.FADING_MODELS],
    # 1500 bytes are for gr-ieee802-11, which cannot take 2304.
    "offset": _pairs((3.0, 2304), (6.0, 2304), (27.0, 2304), (6.0, 1500)),
}
_ONLY_LISTED = {
    "awgn": [],
    "fading": [Link(*case, "highway-nlos") for case in ((12.0, 300), (27.0, 300), (6.0, 2304))],
    "offset": _pairs((3.0, 300), (6.0, 300), (27.0, 300)),
}


class ErrorRates:
    """No point is measured twice, so a table and its curves always agree."""

    def __init__(self, phy_names: Sequence[str], frames: int, seed: int) -> None:
        self._phy_names, self._frames, self._seed = phy_names, frames, seed
        self._sweeps: dict[tuple[Link, str], Sweep] = {}

    def rows(self, benchmark: str) -> Iterator[Row]:
        for link in _PLOTTED[benchmark] + _ONLY_LISTED[benchmark]:
            for receiver in self._receivers(benchmark):
                yield self._row(benchmark, link, receiver)

    def curves(self, benchmark: str) -> dict[tuple[Link, str], Sweep]:
        sweeps = {
            (link, receiver): self._sweep(link, receiver)
            for link in _PLOTTED[benchmark]
            for receiver in self._receivers(benchmark)
        }
        for sweep in sweeps.values():
            sweep.complete()
        return sweeps

    def _receivers(self, benchmark: str) -> Sequence[str]:
        return [IDEAL, *self._phy_names] if benchmark == "awgn" else self._phy_names

    def _sweep(self, link: Link, receiver: str) -> Sweep:
        def lost(snr_db: float, frames: int) -> int:
            return count_lost(link, receiver, snr_db, frames, self._seed)

        step_db = 0.5 if link.channel == AWGN else 1.0
        return self._sweeps.setdefault((link, receiver), Sweep(lost, self._frames, step_db))

    def _row(self, benchmark: str, link: Link, receiver: str) -> Row:
        sweep = self._sweep(link, receiver)
        snr_db = sweep.threshold_db
        row = make_row(benchmark=benchmark, phy=receiver, **vars(link))
        row["frames_per_point"] = PROBE_FRAMES if sweep.deaf else sweep.frames
        row["snr_db"] = _difference(snr_db, 0)
        if benchmark == "awgn" and receiver != IDEAL:
            row["above_ideal_db"] = _difference(snr_db, self._sweep(link, IDEAL).threshold_db)
        if benchmark == "fading" and not sweep.deaf:
            row["errors_at_20_db"] = sweep.errors(_FADING_SNR_DB)
        if link.offset_ppm:
            without = self._sweep(replace(link, offset_ppm=0), receiver)
            row["offset_cost_db"] = _difference(snr_db, without.threshold_db)
        if sweep.deaf:
            too_long = receiver == phys.GR_IEEE802_11 and link.psdu_bytes > _GR_MAX_PSDU_BYTES
            reason = f", as it stops at {_GR_MAX_PSDU_BYTES} B" if too_long else ""
            row["note"] = f"lost all of {PROBE_FRAMES} frames at {MAX_SNR_DB} dB{reason}"
        elif snr_db is None:
            row["note"] = f"{sweep.errors(MAX_SNR_DB):.0%} lost at {MAX_SNR_DB} dB"
        return row


def _difference(db: float | None, baseline_db: float | None) -> float | None:
    return None if db is None or baseline_db is None else round(db - baseline_db, 2) or 0.0
