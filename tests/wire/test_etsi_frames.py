"""What vehicles and roadside units send, as tshark, pycrate and our own receivers read it."""

import shutil
import subprocess
from random import Random

import dpkt
import pytest
from pycrate_asn1dir import ITS_CAM_2, ITS_DENM_3, ITS_IS

from v2v._native.messages import read_its, read_j2735
from v2v._native.wire import Bsm, WireError
from v2v.model import MS, SECOND, Motion
from v2v.wire import etsi, geonet, j2735, roadside

NOW_NS = 1_735_689_612_345 * MS  # 2025-01-01 00:00:12.345 UTC
ITS_MS = 662_774_417_345
ADDRESS = bytes.fromhex("020102030405")
STATION = 4_000_000_001
MOTION = Motion(0, 48.1234567, -11.7654321, 520.5, 25.0, 271.3, -6.0, 5.0, 1)
PATH = [(1e-4 * n, -2e-4 * n, 0.5 * n, 0.8 * n) for n in range(1, 16)]
CAM = etsi.cam(STATION, NOW_NS, MOTION, True, PATH)
DENM = etsi.denm(STATION, 7, NOW_NS - SECOND, NOW_NS, MOTION)
EVERY_KIND = [(stack, name) for stack, kinds in roadside.KINDS.items() for name in kinds]


def packet(kind, body):
    return geonet.packet(kind, body, ADDRESS, NOW_NS, MOTION, 70_000)


def make(stack, name, now_ns=NOW_NS, size=None):
    return roadside.KINDS[stack][name].make(STATION, now_ns, 48.1234567, -11.7654321, size)


def outside(kind, pdu):
    kind.from_uper(pdu)
    assert kind.to_uper() == pdu
    return kind.get_val()


def test_tshark_dissects_every_kind(tmp_path, need):
    need(shutil.which("tshark"), "tshark")
    bodies = {"cam": CAM, "denm": DENM} | {
        name: make("etsi", name) for name in roadside.KINDS["etsi"]
    }
    with (tmp_path / "etsi.pcap").open("wb") as file:
        writer = dpkt.pcap.Writer(file, linktype=dpkt.pcap.DLT_IEEE802_11)
        for kind, body in bodies.items():
            writer.writepkt(geonet.write_frame(ADDRESS, 1, packet(kind, body), False, False), 0)
    common = {
        "_ws.malformed": "",
        "its.stationID": str(STATION),
        "geonw.src_pos.addr.mid": ADDRESS.hex(":"),
        "geonw.src_pos.tst": str(ITS_MS % 2**32),
        "geonw.src_pos.long": "-117654321",
        "geonw.src_pos.speed": "2500",
        "geonw.src_pos.hdg": "2713",
    }
    own = [
        {"btpb.dstport": "2001", "its.speedValue": "2500", "its.headingValue": "2713"},
        {"btpb.dstport": "2002", "its.causeCode": "99", "geonw.gxc.radius": "500"},
        {"btpb.dstport": "2004", "dsrc.signalGroup": "1,2"},
        {"btpb.dstport": "2003", "dsrc.laneID": "1,2,3,4,5,6,7,8", "dsrc.long": "-117654321"},
        {"btpb.dstport": "2006", "ivi.roadSignCode": "14"},
    ]
    fields = sorted({"_ws.expert.message", *common, *(name for row in own for name in row)})
    command = ["tshark", "-n", "-r", tmp_path / "etsi.pcap", "-T", "fields"]
    output = subprocess.check_output([*command, *(f"-e{f}" for f in fields)], text=True)
    for line, expected in zip(output.splitlines(), own, strict=True):
        found = dict(zip(fields, line.split("\t"), strict=True))
        assert {name: found[name] for name in common | expected} == common | expected
        # A geobroadcast that is not to be forwarded earns a note.
        assert found["_ws.expert.message"] in ("", '"Remain Hop Limit" only 1')


def test_pycrate_reads_our_cam():
    cam = outside(ITS_CAM_2.CAM_PDU_Descriptions.CAM, CAM)["cam"]
    assert cam["generationDeltaTime"] == ITS_MS % 65_536
    high = cam["camParameters"]["highFrequencyContainer"][1]
    assert high["longitudinalAcceleration"]["longitudinalAccelerationValue"] == -60
    assert high["accelerationControl"] == (0b1000000, 7)
    # A right turn of radius 286 m.
    assert (high["yawRate"]["yawRateValue"], high["curvature"]["curvatureValue"]) == (-500, -35)
    low = cam["camParameters"]["lowFrequencyContainer"][1]
    assert low["exteriorLights"] == (0b00100000, 8)
    step = {"deltaLatitude": -1000, "deltaLongitude": 2000, "deltaAltitude": -50}
    assert low["pathHistory"] == [{"pathPosition": step, "pathDeltaTime": 80}] * 15


def test_pycrate_reads_our_denm():
    denm = outside(ITS_DENM_3.DENM_PDU_Descriptions.DENM, DENM)["denm"]
    management = denm["management"]
    assert management["actionID"] == {"originatingStationID": STATION, "sequenceNumber": 7}
    assert (management["detectionTime"], management["referenceTime"]) == (ITS_MS - 1000, ITS_MS)
    assert denm["situation"]["eventType"] == {"causeCode": 99, "subCauseCode": 1}
    assert denm["location"]["eventSpeed"]["speedValue"] == 2500


def test_pycrate_reads_our_roadside_messages():
    spat = outside(ITS_IS.SPATEM_PDU_Descriptions.SPATEM, make("etsi", "spat"))["spat"]
    assert (spat["intersections"][0]["moy"], spat["intersections"][0]["timeStamp"]) == (0, 12_345)
    junction = outside(ITS_IS.MAPEM_PDU_Descriptions.MAPEM, make("etsi", "map"))["map"]
    assert junction["intersections"][0]["refPoint"] == {"lat": 481234567, "long": -117654321}
    ivi = outside(ITS_IS.IVIM_PDU_Descriptions.IVIM, make("etsi", "ivi"))["ivi"]
    assert ivi["optional"][1][1][0]["roadSignCodes"][0]["code"][1]["value"] == 50


def test_the_stated_sizes_are_the_largest():
    assert len(etsi.cam(STATION, NOW_NS, MOTION, True, PATH * 3)) == etsi.MAX_CAM_BYTES
    assert len(packet("denm", b"")) == geonet.HEADER_BYTES > len(packet("cam", b""))
    assert len(geonet.write_frame(ADDRESS, 0, b"", True, True)) + 4 == geonet.FRAMING_BYTES


def test_extreme_motion_saturates():
    motion = Motion(0, -89.9, -180.0, 1e5, 400.0, 359.99, -50.0, 900.0)
    cam = etsi.cam(0, 0, motion, True, [(0, 0, None, 0), (0, 0, 1e4, 1e4), (0, 1.0, 0, 2e4)])
    seen = Bsm.from_geonet(geonet.packet("cam", cam, ADDRESS, 0, motion, 0))
    assert (seen.heading_deg, seen.accel_mps2) == (0, -16)
    assert seen.speed_mps == pytest.approx(163.8)


def test_safety_applications_see_a_cam_or_denm_as_a_bsm():
    cam, denm = Bsm.from_geonet(packet("cam", CAM)), Bsm.from_geonet(packet("denm", DENM))
    for seen in (cam, denm):
        assert seen.id == STATION
        assert seen.position_deg == pytest.approx((48.1234567, -11.7654321), abs=1e-8)
        assert (seen.speed_mps, seen.heading_deg) == pytest.approx((25, 271.3))
    assert (cam.accel_mps2, cam.length_m) == pytest.approx((-6, 4.8))
    assert (cam.lights, cam.events, cam.sec_mark_ms) == (j2735.LEFT_TURN_SIGNAL, 0, None)
    assert (denm.events, denm.sec_mark_ms, denm.accel_mps2) == (j2735.HARD_BRAKING, 12_345, None)
    for skew_s in (-32, 0, 32):
        assert Bsm.from_geonet(packet("cam", CAM), NOW_NS + skew_s * SECOND).sec_mark_ms == 12_345


def test_only_a_whole_cam_or_denm_is_seen_as_a_bsm():
    whole = packet("cam", CAM)
    others = [packet("map", make("etsi", "map")), packet("cam", make("etsi", "map"))]
    for bad in [*others, packet("cam", CAM[:-1]), *(whole[:n] for n in range(len(whole)))]:
        with pytest.raises(WireError):
            Bsm.from_geonet(bad)


def test_a_real_frame_is_read(shared):
    with (shared / "wire" / "eu-radiotap-cam.pcap").open("rb") as file:
        [(_, record)] = dpkt.pcap.Reader(file)
    source, secured, pdu = geonet.read_frame(record[int.from_bytes(record[2:4], "little") :])
    assert (source.hex(":"), secured) == ("8a:b0:f8:a8:a2:25", False)
    assert Bsm.from_geonet(pdu).position_deg == pytest.approx((53.5505166, 9.9353789))


def test_a_damaged_frame_raises_nothing_but_wire_error():
    frame, random, refused = geonet.write_frame(ADDRESS, 9, b"pdu", True, False), Random(1), 0
    assert geonet.read_frame(frame) == (ADDRESS, True, b"pdu")
    for _ in range(2000):
        damaged = bytearray(frame)
        damaged[random.randrange(len(frame))] = random.randrange(256)
        try:
            geonet.read_frame(bytes(damaged[: random.randrange(2 * len(frame))]))
        except WireError:
            refused += 1
    assert 900 < refused < 1500


def test_the_signals_cycle_and_never_let_both_roads_go():
    seen = set()
    for second in range(120):
        now_ns = NOW_NS + second * SECOND
        [junction] = read_j2735(make("us", "spat", now_ns))["value"]["intersections"]
        events = [state["state-time-speed"][0] for state in junction["states"]]
        seen.add(tuple(event["eventState"] for event in events))
        assert all(0 < e["timing"]["minEndTime"] - (123 + 10 * second) <= 320 for e in events)
    assert len(seen) == 5 and all("stop-And-Remain" in states for states in seen)


def test_the_minute_of_the_year_counts_a_leap_day():
    assert read_j2735(make("us", "rsa", NOW_NS - 60 * SECOND))["value"]["timeStamp"] == 527_039


@pytest.mark.parametrize(("stack", "name"), EVERY_KIND)
def test_filler_has_the_size_asked_for_and_the_real_header(stack, name):
    read = read_j2735 if stack == "us" else read_its
    for size in (roadside.MIN_BYTES, 130, 131, 132, 1400):
        filler = make(stack, name, size=size)
        assert len(filler) == size
        if name != "wsa":
            assert read(filler)["message"] == read(make(stack, name))["message"] != "unknown"
    with pytest.raises(ValueError, match="size_bytes"):
        make(stack, name, size=roadside.MIN_BYTES - 1)
