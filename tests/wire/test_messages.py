"""Message contents, against other people's recordings and against pycrate."""

import json
from io import BytesIO
from random import Random

import dpkt
import pytest
from pycrate_asn1dir import ITS, ITS_CAM_2, ITS_DENM_3, ITS_IS

from v2v._native.messages import read_its, read_j2735, write_its, write_j2735
from v2v._native.wire import Bsm, WireError, read_spdu, read_wsm

J2735_KEYS = ("message_id", "bsm", "part2_ids", "path_points", "value", "reencodes_exactly")
ITS_KEYS = ("its_protocol_version", "message_id", "station_id", "cam", "denm")


def recording(shared, name):
    folder = shared / "wire"
    expected = json.loads((folder / f"{name}.json").read_text())
    return (folder / expected["file"]).read_bytes(), expected["frames"]


def hex_lines(data):
    return [bytes.fromhex(line) for line in data.decode().split()]


@pytest.mark.parametrize("name", ["j2735-i80-drive", "j2735-samples", "us-2018-unsigned-bsm"])
def test_recorded_j2735_gives_every_value_and_encodes_again(shared, name):
    data, frames = recording(shared, name)
    for message, frame in zip(hex_lines(data), frames, strict=True):
        message = read_spdu(message) if name.startswith("us") else message
        found = read_j2735(message)
        assert [found.get(key) for key in J2735_KEYS] == [frame.get(key) for key in J2735_KEYS]
        assert write_j2735(found["message_id"], found["value"]) == message[: found["octets"]]


@pytest.mark.parametrize("name", ["us-2017-bsm", "us-2023-bsm", "us-2023-map-tim"])
def test_signed_j2735_gives_the_expected_values_and_encodes_again(shared, name):
    data, frames = recording(shared, name)
    for (_, packet), frame in zip(dpkt.pcap.Reader(BytesIO(data)), frames, strict=True):
        message = read_spdu(read_wsm(packet[14:])[1]).payload
        found = read_j2735(message)
        assert found.get("bsm", {}).items() >= frame.get("bsm", {}).items()
        for key in ("message_id", "part2_ids", "path_points"):
            assert found.get(key) == frame.get(key)
        assert write_j2735(found["message_id"], found["value"]) == message


@pytest.mark.parametrize(
    "name", ["eu-signed-gn", "eu-2018-signed-cam", "eu-radiotap-cam", "eu-v2-signed-cam"]
)
def test_recorded_etsi_pdus_agree_with_the_expected_values_and_pycrate(shared, name):
    data, frames = recording(shared, name)
    if not name.endswith(("2018-signed-cam", "radiotap-cam")):
        data = b"".join(hex_lines(data))
    at = 0
    for frame in (frame for frame in frames if "station_id" in frame):
        version, message_id = frame["its_protocol_version"], frame["message_id"]
        start = bytes([version, message_id]) + frame["station_id"].to_bytes(4)
        at = data.index(start, at + 1)
        found = read_its(data[at:])
        assert [found.get(key) for key in ITS_KEYS] == [frame.get(key) for key in ITS_KEYS]
        pdu = data[at : at + found["octets"]]
        kind = PDUS[version, message_id]
        kind.from_uper(pdu)
        assert found["value"] == plain(kind, kind.get_val())
        assert found["reencodes_exactly"] and write_its(found["value"]) == pdu


PDUS = {
    (1, 1): ITS.DENM_PDU_Descriptions.DENM,
    (1, 2): ITS.CAM_PDU_Descriptions.CAM,
    (1, 4): ITS.SPATEM_PDU_Descriptions.SPATEM,
    (1, 5): ITS.MAPEM_PDU_Descriptions.MAPEM,
    (2, 1): ITS_DENM_3.DENM_PDU_Descriptions.DENM,
    (2, 2): ITS_CAM_2.CAM_PDU_Descriptions.CAM,
    (2, 4): ITS_IS.SPATEM_PDU_Descriptions.SPATEM,
    (2, 5): ITS_IS.MAPEM_PDU_Descriptions.MAPEM,
}


def pick(constraint, random, most=None):
    """A number that a pycrate constraint allows, often at an end and sometimes an extension."""
    root = constraint.root[0]
    low, high = (root, root) if isinstance(root, int) else (root.lb, root.ub)
    if constraint.ext is not None and random.random() < 0.2:
        return high + random.choice([1, 2] if most else [1, 200, 2**31])
    if most and high > low + most and random.random() < 0.97:
        high = low + most
    return random.choice([low, high, random.randint(low, high)])


def invent(kind, random):
    """A random value of a pycrate type."""
    match kind.TYPE:
        case "SEQUENCE" if "regionId" in kind._cont:
            return {"regionId": 200, "regExtValue": ("_unk_004", random.randbytes(3))}
        case "SEQUENCE":
            members = kind._cont.items()
            chosen = [m for m in members if not m[1]._opt or random.random() < 0.6]
            return {name: invent(member, random) for name, member in chosen}
        case "CHOICE":
            name = random.choice(list(kind._cont))
            return name, invent(kind._cont[name], random)
        case "SEQUENCE OF":
            count = pick(kind._const_sz, random, most=1)
            count = min(count, 3) if kind._const_sz.ub > 9 and "Path" not in kind._name else count
            return [invent(kind._cont, random) for _ in range(count)]
        case "INTEGER":
            return pick(kind._const_val, random)
        case "ENUMERATED":
            return random.choice(list(kind._cont))
        case "BOOLEAN":
            return random.random() < 0.5
    size = pick(kind._const_sz, random, most=20)
    if kind.TYPE == "BIT STRING":
        # Hex cannot say that an extended string ends in zeros.
        return random.getrandbits(size) | (
            size > kind._const_sz.root[0] if fixed(kind) else 0
        ), size
    if kind.TYPE == "OCTET STRING":
        return random.randbytes(size)
    letters = {"NumericString": " 0123456789", "IA5String": 'aZ "\\\n\x1b~', "UTF8String": "aß€🚗"}
    return "".join(random.choices(letters[kind.TYPE], k=size))


def fixed(kind):
    return isinstance(kind._const_sz.root[0], int)


def plain(kind, value):
    """A pycrate value in the style of our JSON."""
    match kind.TYPE:
        case "SEQUENCE":
            return {name: plain(kind._cont[name], member) for name, member in value.items()}
        case "CHOICE":
            return {value[0]: plain(kind._cont[value[0]], value[1])}
        case "SEQUENCE OF":
            return [plain(kind._cont, item) for item in value]
        case "OPEN_TYPE":
            return value[1].hex()
        case "OCTET STRING":
            return value.hex()
        case "BIT STRING":
            bits, size = value
            digits = (bits << -size % 8).to_bytes((size + 7) // 8).hex()
            return digits if fixed(kind) else {"value": digits, "length": size}
    return value


@pytest.mark.parametrize(("version", "message_id"), PDUS)
def test_random_etsi_values_agree_with_pycrate(version, message_id):
    kind, random = PDUS[version, message_id], Random(message_id)
    for _ in range(200 if message_id < 3 else 25):
        value = invent(kind, random)
        value["header"].update(protocolVersion=version, messageID=message_id)
        kind._val = value  # set_val would refuse the extensions.
        pdu = kind.to_uper()
        found = read_its(pdu + b"more")
        assert found["value"] == plain(kind, value)
        assert found["octets"] == len(pdu) and found["reencodes_exactly"]
        assert write_its(found["value"]) == pdu


@pytest.fixture
def bsm():
    return read_j2735(bytes([0, 20, 37]) + bytes(37))["value"]


def test_special_and_supplemental_extensions(bsm):
    pivot = {"pivotOffset": -120, "pivotAngle": 400, "pivots": True}
    bsm["partII"] = [
        {
            "partII-Id": 1,
            "partII-Value": {
                "vehicleAlerts": {
                    "sspRights": 3,
                    "sirenUse": "inUse",
                    "lightsUse": "freqStops",
                    "multi": "singleVehicle",
                    "responseType": "pursuit",
                },
                "description": {"typeEvent": 531, "priority": "07", "extent": "forever"},
                "trailers": {
                    "sspRights": 1,
                    "connection": pivot,
                    "units": [
                        {
                            "isDolly": False,
                            "width": 250,
                            "length": 1360,
                            "frontPivot": pivot,
                            "positionOffset": {"x": -3, "y": 900},
                        }
                    ],
                },
            },
        },
        {
            "partII-Id": 2,
            "partII-Value": {
                "classDetails": {"vehicleType": "school-buses", "responseEquip": "flatbed-tow"},
                "weatherReport": {
                    "isRaining": "precip",
                    "precipSituation": "snowHeavy",
                    "friction": 40,
                },
                "obstacle": {
                    "obDist": 80,
                    "obDirect": 7200,
                    "dateTime": {"year": 2024, "offset": -300},
                },
                "status": {"statusDetails": 532, "locationDetails": "roadside-park"},
                "speedProfile": {"speedReports": [4, 31]},
                "theRTCM": {"msgs": ["d300"]},
            },
        },
    ]
    # That value, as pycrate encodes it with the J2735 module of USDOT's j2735decoder.
    message = bytes.fromhex(
        "00145740000000000000000000000000000000000000000000000000000000000000000000000001045d"
        "c8ee99404260fe09c401908000fa55038803217fdb84002172bc0c0d472885000140e10417e8438a57c1"
        "27c000e98000"
    )
    assert read_j2735(message)["value"] == bsm and write_j2735(20, bsm) == message


def test_a_bsm_from_a_later_release_keeps_what_is_unknown_as_hex(bsm):
    prediction = {"radiusOfCurve": 5, "confidence": 7, "_ext_1": "aa"}
    safety = {"events": "0104", "pathPrediction": prediction, "lights": "2000", "_ext_0": "0102"}
    bsm["partII"] = [
        {"partII-Id": 9, "partII-Value": "beef"},
        {"partII-Id": 0, "partII-Value": safety},
        {"partII-Id": 2, "partII-Value": {"classDetails": {"role": 30, "fuelType": 3}}},
    ]
    bsm["regional"] = [{"regionId": 128, "regExtValue": "00" * 200}]
    bsm["_ext_2"] = "ff"
    message = write_j2735(20, bsm)
    found = read_j2735(message)
    assert found["value"] == bsm and found["part2_ids"] == [9, 0, 2]
    # The reader that live vehicles use is a separate one.
    live = Bsm.from_bytes(message)
    assert (live.events, live.prediction, live.lights) == (1 << 7 | 1 << 13, (5, 7), 1 << 2)


def test_values_out_of_range_are_decoded_as_sent():
    message = bytes([0, 20, 37, 0x1F]) + b"\xff" * 35 + b"\xf8"
    found = read_j2735(message)
    assert found["bsm"]["heading"] == found["value"]["coreData"]["heading"] == 32_767
    assert found["value"]["coreData"]["brakes"]["brakeBoost"] == 3
    assert Bsm.from_bytes(message).heading_deg is None


@pytest.mark.parametrize(
    "message",
    [
        bytes([0, 20, 37]) + bytes(36) + b"\x01",
        bytes([0, 20, 38]) + bytes(38),
        bytes([0, 20, 0x80, 37]) + bytes(37),
    ],
    ids=["padding", "spare octet", "long length"],
)
def test_an_unusual_encoding_is_read_and_marked(bsm, message):
    found = read_j2735(message)
    assert (found["value"], found["reencodes_exactly"]) == (bsm, False)


def test_other_messages_are_named():
    assert read_j2735(bytes([0, 32, 1, 0])) == {"octets": 4, "message_id": 32, "message": "PSM"}
    assert read_j2735(bytes([0, 41, 1, 0]))["message"] == "SDSM"
    assert read_j2735(bytes([9, 9, 1, 0]))["message"] == "unknown"
    assert read_its(bytes([2, 14, 0, 0, 0, 7, 1]))["message"] == "CPM"
    assert "value" not in read_its(bytes([3, 2, 0, 0, 0, 7, 1]))


def test_a_short_message_is_refused_with_its_layer_and_offset():
    with pytest.raises(WireError, match="J2735 at octet 8: cut short"):
        read_j2735(bytes([0, 20, 6]) + bytes(6))
    with pytest.raises(WireError, match="ITS at octet 6: cut short"):
        read_its(bytes([2, 2, 0, 0, 0, 7, 1]))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"speed": 8192}, r"value\.coreData\.speed: 8192 is outside 0\.\.8191"),
        ({"sped": 1}, '"sped" is not one of msgCnt, '),
        ({"id": "0102"}, "a size of 2 is outside"),
        ({"id": "010203zz"}, "pairs of hex digits"),
        ({"transmission": "fast"}, "expected one of neutral, "),
        ({"size": {"width": 1}}, r"coreData\.size: length is missing"),
    ],
)
def test_the_encoder_names_the_member_at_fault(bsm, change, complaint):
    bsm["coreData"].update(change)
    with pytest.raises(ValueError, match=complaint):
        write_j2735(20, bsm)


def test_a_value_that_contains_itself_is_refused(bsm):
    bsm["partII"] = [bsm]
    with pytest.raises(ValueError, match="nested"):
        write_j2735(20, bsm)
