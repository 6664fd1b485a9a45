"""Opening one direction of a USRP, and checking that it does what the profile asks.

UHD answers most impossible settings by taking the nearest possible one, so each is read back.
"""

import importlib
import math
import os
from typing import TYPE_CHECKING, Any

from v2v.errors import InputError, RunError
from v2v.radio.usrp.clock import DeviceClock, wait_for
from v2v.text import choose_from

if TYPE_CHECKING:
    from v2v.fleet.usrp import Usrp

LENGTH_TAG = "packet_len"
_LO_LOCK_S = 2
_TUNING_ERROR_HZ = 1000


def load_uhd() -> Any:
    # We count what UHD would print, in the middle of the progress bar.
    os.environ.setdefault("UHD_LOG_CONSOLE_LEVEL", "warning")
    os.environ.setdefault("UHD_LOG_FASTPATH_DISABLE", "1")
    try:
        return importlib.import_module("gnuradio.uhd")
    except ImportError as error:
        advice = "Run `make setup` with micromamba on the PATH, or install GNU Radio with UHD."
        raise RunError(f"gr-uhd does not load ({error}). {advice}") from None


def one_line(error: Exception) -> str:
    return " ".join(str(error).split()).rstrip(".")[:300]


def find() -> list[str]:
    """UHD broadcasts on every network interface. Its wrapper `find_devices` is broken in 3.10."""
    uhd = load_uhd()
    try:
        return [found.to_string() for found in uhd.find(uhd.device_addr_t(""))]
    except RuntimeError as error:
        raise RunError(f"UHD's search failed: {one_line(error)}.") from None


class Device:
    def __init__(self, usrp: "Usrp", direction: str) -> None:
        """`direction` is `tx` or `rx`. A source and a sink on one USRP share its clock."""
        uhd = load_uhd()
        self._usrp, self._direction = usrp, direction
        self._args = args = usrp.device_args(direction)
        self._name = f"the {usrp.title or 'USRP'}"
        try:
            stream = uhd.stream_args(cpu_format="fc32", otw_format="sc16", channels=[usrp.channel])
            if direction == "tx":
                # Or each packet of a late burst is reported, and its tail may still go out.
                stream.args = uhd.device_addr_t("underflow_policy=next_burst")
                self.block = uhd.usrp_sink(args, stream, LENGTH_TAG)
            else:
                self.block = uhd.usrp_source(args, stream)
            self.facts = self._configure(uhd)
        except (RuntimeError, ValueError, LookupError) as error:
            raise RunError(self._explain(one_line(error))) from None

    def _explain(self, error: str) -> str:
        if "No devices found" not in error:
            return f"UHD cannot set up `{self._args}`: {error}."
        return (
            f"no USRP answers to `{self._args}`. Check its power and cable, and that nothing else "
            "has it open; `v2v doctor --radios` lists those that UHD finds."
        )

    def _configure(self, uhd: Any) -> dict[str, Any]:
        block, usrp = self.block, self._usrp
        info = block.get_usrp_info()
        self.clock = DeviceClock.of(block, info.get("mboard_serial") or self._args)
        # The order matters: a new reference or master clock loses the device's time.
        self._choose_sources()
        self._set_rate()
        antenna = self._choice(f"{self._direction}_antenna", block.get_antennas())
        block.set_antenna(antenna)
        self._tune(uhd)
        gain_key, gains = f"{self._direction}_gain_db", block.get_gain_range()
        block.set_gain(self._within(gain_key, gains, "dB", 1))
        if usrp.time_source:
            self.clock.set_at_pps(uhd, usrp.time_source)
        self.clock.compare()
        return {
            "direction": self._direction,
            "model": info.get("mboard_id", ""),
            "serial": info.get("mboard_serial", ""),
            "frontend": info.get(f"{self._direction}_subdev_name", ""),
            "antenna": antenna,
            "frequency_hz": block.get_center_freq(),
            "sample_rate_hz": block.get_samp_rate(),
            "master_clock_hz": block.get_clock_rate(),
            "gain_db": block.get_gain(),
            "gain_range_db": [gains.start(), gains.stop()],
        }

    def _refuse(self, key: str, problem: str) -> InputError:
        return InputError(f"link.usrp.{key}: {problem}")

    def _choice(self, key: str, choices: list[str]) -> str:
        wanted: str = getattr(self._usrp, key)
        for choice in choices:
            if choice.lower() == wanted.lower():
                return choice
        raise self._refuse(key, f"{self._name} has no `{wanted}`. {choose_from(wanted, choices)}")

    def _within(self, key: str, limits: Any, unit: str, scale: float) -> float:
        value: float = getattr(self._usrp, key)
        if limits.start() <= value <= limits.stop():
            return value
        span = f"{limits.start() / scale:g} to {limits.stop() / scale:g} {unit}"
        raise self._refuse(key, f"{self._name} covers {span}, not {value / scale:g}. Change it.")

    def _choose_sources(self) -> None:
        block, usrp = self.block, self._usrp
        source = self._choice("clock_source", block.get_clock_sources(0))
        if block.get_clock_source(0) != source:
            block.set_clock_source(source)
        if usrp.time_source and block.get_time_source(0) != usrp.time_source:
            block.set_time_source(self._choice("time_source", block.get_time_sources(0)))
        if block.get_clock_source(0) != source:  # An N310 changes it, to make a pair it supports.
            problem = f"{self._name} cannot take {usrp.time_source} time with an {source} clock"
            raise self._refuse("clock_source", f"{problem}. Make the two the same.")
        if source != "internal":
            self.clock.await_reference(source)

    def _set_rate(self) -> None:
        from v2v.fleet.usrp import lo_offset_advice

        block, wanted_hz = self.block, self._usrp.sample_rate_hz
        block.set_samp_rate(wanted_hz)
        rate_hz, clock_hz = block.get_samp_rate(), block.get_clock_rate()
        if not math.isclose(rate_hz, wanted_hz, rel_tol=1e-6):
            raise self._refuse(
                "master_clock_hz",
                f"from {clock_hz / 1e6:g} MHz, {self._name} makes {rate_hz / 1e6:g} MS/s and not "
                f"{wanted_hz / 1e6:g}. Choose a multiple of `sample_rate_hz`, or another profile.",
            )
        if advice := lo_offset_advice(self._usrp.lo_offset_hz, clock_hz):
            raise self._refuse("lo_offset_hz", advice)

    def _tune(self, uhd: Any) -> None:
        block = self.block
        frequency_hz = self._within("frequency_hz", block.get_freq_range(), "MHz", 1e6)
        block.set_center_freq(uhd.tune_request(frequency_hz, self._usrp.lo_offset_hz))
        if abs((tuned_hz := block.get_center_freq()) - frequency_hz) > _TUNING_ERROR_HZ:
            problem = f"{self._name} tuned to {tuned_hz / 1e6:.3f} MHz instead"
            raise self._refuse("frequency_hz", f"{problem}. Change it, or `lo_offset_hz`.")
        if "lo_locked" in block.get_sensor_names() and not wait_for(
            lambda: block.get_sensor("lo_locked").to_bool(), _LO_LOCK_S
        ):
            advice = "Check its power supply and reference, or try another `lo_offset_hz`."
            raise RunError(f"{self._name}'s local oscillator does not lock. {advice}")
