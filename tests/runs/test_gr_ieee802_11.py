"""The second PHY. No package index has it, so most of these skip, even in CI, unless it imports."""

import contextlib
import json
import time
from random import Random

import numpy as np
import pytest
from harness import START_NS, rows

from v2v import phys, registry, scenario, udp
from v2v._native import phy
from v2v.errors import InputError
from v2v.fleet.resolve import load
from v2v.model import NEVER
from v2v.radio import backends
from v2v.radio.modem import with_fcs

GR = "gr-ieee802-11"
PRESENT = GR in backends.available()
needs_it = pytest.mark.skipif(not PRESENT, reason="needs gr-ieee802-11's Python module")
SIZES = (14, 100, 301, 1499)


@pytest.mark.skipif(PRESENT, reason="gr-ieee802-11 is installed")
def test_without_it_the_message_points_to_its_instructions(cli, tmp_path):
    cli("phy", "encode", "--rate=6", "--out=one", stdin=with_fcs(b"frame").hex())
    for command in (
        ["run", "two-cars", f"--set=link.phy={GR}"],
        ["phy", "decode", "one", f"--phy={GR}"],
    ):
        result = cli(*command)
        assert result.returncode == 1 and f"bastibl/{GR}#installation" in result.stderr
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("mtu=2304", "stops at 1500"),
        ("channel.snr_db=60", "noise"),
        ("channel.model=ideal", "noise"),
    ],
)
def test_a_fleet_outside_its_limits_is_refused(setting, cause):
    with pytest.raises(InputError, match=cause):
        load("two-cars", [f"link.phy={GR}", f"link.{setting}"])


@pytest.mark.parametrize(("rate_mbps", "period", "rest"), [(3, 3, 0), (6, 6, 3), (9, 9, 5)])
def test_vehicles_avoid_the_lengths_that_it_misreads(rate_mbps, period, rest):
    def sizes(name):
        plan = load("wave-2000", ["duration_s=2", f"link={{phy: {name}, rate_mbps: {rate_mbps}}}"])
        authorities = {scheme: registry.scheme(scheme).found(START_NS) for scheme in plan.schemes}
        for member in plan.senders:
            kit = scenario.equip(plan, member, authorities, START_NS)
            station, wake_ns = scenario.build_station(kit, START_NS, time.thread_time_ns), 0
            while wake_ns != NEVER:
                frames, _, wake_ns = station.advance(wake_ns)
                yield from (len(frame) + 4 for frame in frames)

    assert any(size % period == rest for size in sizes("builtin"))
    assert all(size % period != rest and size <= 1500 for size in sizes(GR))


@needs_it
@pytest.mark.parametrize("rate_mbps", phy.RATES_MBPS)
def test_it_decodes_our_transmitter(cli, rate_mbps):
    sizes = [size + phys.gr_padding_bytes(size, rate_mbps) for size in (*SIZES, *range(99, 30, -1))]
    psdus = [with_fcs(Random(size).randbytes(size - 4)).hex() for size in sizes]
    cli("phy", "encode", f"--rate={rate_mbps}", "--out=ours", stdin="\n".join(psdus))
    lines = cli("phy", "decode", "ours", f"--phy={GR}", "--json").stdout.splitlines()
    found = [(frame["psdu_hex"], frame["rate_mbps"]) for frame in map(json.loads, lines)]
    assert found == [(psdu, rate_mbps) for psdu in psdus]


@needs_it
@pytest.mark.parametrize("rate_mbps", phy.RATES_MBPS)
def test_its_transmitter_makes_our_samples_and_we_decode_them(rate_mbps, until):
    from gnuradio import blocks, gr

    from v2v.radio.blocks import FrameSource, Transmitter

    frames = [Random(size).randbytes(size - 4) for size in SIZES]
    graph, transmitter, sink = (
        gr.top_block(),
        Transmitter(rate_mbps, phy=GR),
        blocks.vector_sink_c(),
    )
    source = FrameSource("127.0.0.1:0")
    graph.msg_connect(source, "out", transmitter, "in")
    graph.connect(transmitter, sink)
    graph.start()
    ours = [phy.modulate(with_fcs(f), rate_mbps, seed) for seed, f in enumerate(frames, start=1)]
    with contextlib.closing(udp.Outbox([udp.split_address(source.address)])) as outbox:
        for frame in frames:
            outbox.send(frame)
    until(lambda: len(sink.data()) >= sum(map(len, ours)))
    graph.stop()
    graph.wait()
    theirs = np.array(sink.data(), np.complex64)
    assert np.abs(theirs - np.concatenate(ours)).max() < 0.002
    assert [frame.psdu[:-4] for frame in phy.Receiver().push(theirs)] == frames


@needs_it
@pytest.mark.parametrize(
    "name",
    [
        "gr-ieee802-11/cfo236k-6mbps-1500B",
        "gr-ieee802-11/clean-27mbps",
        "captures/ziria-bladerf-pkt3",
    ],
)
def test_our_wiring_mends_its_clock_offset_silence_and_dc(cli, shared, name):
    expected = json.loads((shared / f"phy/{name}.expected.json").read_text())
    lines = cli("phy", "decode", shared / "phy" / name, f"--phy={GR}", "--json").stdout.splitlines()
    assert [json.loads(line)["psdu_hex"] for line in lines] == [
        f["psdu_hex"] for f in expected["frames"]
    ]
    assert len(lines) > expected["peer"]["decoded"]


@needs_it
def test_it_carries_the_demo(cli, tmp_path):
    result = cli("run", "demo", f"--set=link.phy={GR}", "--set=duration_s=4", "--out=run")
    assert result.returncode == 0 and f"{GR} PHY" in result.stdout
    valid = {
        row["scheme"] for row in rows(tmp_path / "run/received.csv") if row["outcome"] == "valid"
    }
    assert valid == {"ecdsa-p256", "falcon-512", "ml-dsa-44"}
