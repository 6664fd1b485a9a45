"""`v2v decode` on other people's captures, against the values that others found in them."""

import json

import pytest
from captures import decode

FILES = [
    "eu-2018-signed-cam",
    "eu-radiotap-cam",
    "eu-signed-gn",
    "eu-v2-signed-cam",
    "j2735-i80-drive",
    "j2735-samples",
    "us-2017-bsm-stream",
    "us-2017-bsm",
    "us-2018-unsigned-bsm",
    "us-2023-bsm",
    "us-2023-map-tim",
    "us-2023-radiotap-spat",
    "us-wsm-variants",
]
# These report experiments made with other tools, and not anything in the frame.
EXPERIMENTS = {
    "recovered_key",
    "valid_if_certificate_not_canonicalised",
    "valid_if_tbs_reencoded_with_2016_schema",
    "verifies_with_recovered_key",
}
FLAGS = ("certificate_arrives_later", "reason")


def part_of(found, expected):
    """What was found, less the keys that nobody expects."""
    if isinstance(found, dict) and isinstance(expected, dict):
        return {key: part_of(found[key], expected[key]) for key in expected if key in found}
    return found


def knowable(record):
    return {key: value for key, value in record.items() if key not in EXPERIMENTS}


@pytest.mark.parametrize("name", FILES)
def test_every_file_gives_its_expected_values(shared, name):
    wire = shared / "wire"
    expected = json.loads((wire / f"{name}.json").read_text())
    path, trust = wire / expected["file"], [wire / "us-test-pca.oer"]
    for found, frame in zip(decode(path, trust), expected["frames"], strict=True):
        frame = knowable(frame)
        if path.suffix == ".hex":
            frame.pop("capture_unix_us", None)  # It was in a log's headers, which were cut off.
        assert part_of(found, frame) == frame
        assert found.get("value") == frame.get("value", found.get("value"))
        assert [found.get(key) for key in FLAGS] == [frame.get(key) for key in FLAGS]
        assert "error" not in found

    if expected.get("certificates"):
        listed = {one["id"]: one for one in decode(path, trust, certificates=True)}
        wanted = {key: knowable(one) for key, one in expected["certificates"].items()}
        assert listed.keys() == wanted.keys()
        assert part_of(listed, wanted) == wanted


def test_old_certificates_are_judged_as_of_the_capture(shared):
    trust = [shared / "wire/us-test-pca.oer"]
    timed, untimed = (
        {(row["trusted"], row["validity"], row.get("freshness")) for row in decode(path, trust)}
        for path in (shared / "wire/us-2017-bsm.pcap", shared / "wire/us-2017-bsm-stream.coer")
    )
    assert timed == {(True, "current", "fresh")}
    assert untimed == {(True, "current", None)}


def test_an_unset_clock_does_not_change_the_verdict(shared):
    first = decode(shared / "wire/eu-2018-signed-cam.pcapng")[0]
    assert (first["verdict"], first["trusted"], first["freshness"]) == ("valid", False, "stale")


def test_implicit_certificates_need_their_issuer(shared):
    rows = decode(shared / "wire/us-2017-bsm.pcap", [shared / "wire/us-root.oer"])
    assert {(row["verdict"], row["missing_certificate"]) for row in rows} == {
        ("no-key", "da766b0e278fd23d")
    }
