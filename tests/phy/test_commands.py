"""`v2v phy decode` and `v2v phy encode`, as a user runs them."""

import json

import numpy as np
import pytest
from sigmf import sigmffile

from v2v._native import phy

ENCODE = ("phy", "encode", "--rate", "6", "--out", "take")


@pytest.fixture
def decode(cli):
    def decode(name):
        result = cli("phy", "decode", name, "--json")
        assert result.returncode == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    return decode


@pytest.fixture
def record(tmp_path):
    """Write `take.sigmf-*` from an array, with these `core:` fields."""

    def record(data, **fields):
        fields = {"datatype": "cf32_le", "sample_rate": 10e6, "version": "1.0.0"} | fields
        meta = {"global": {f"core:{key}": value for key, value in fields.items()}}
        (tmp_path / "take.sigmf-meta").write_text(json.dumps(meta))
        data.tofile(tmp_path / "take.sigmf-data")

    return record


def assert_refused(result, *phrases):
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    assert "Traceback" not in result.stderr
    assert all(phrase in result.stderr for phrase in phrases), result.stderr


def test_a_real_capture_gives_the_expected_objects(shared, decode):
    stem = shared / "phy" / "captures" / "openofdm-conducted-11a-48mbps"
    expected = json.loads(stem.with_suffix(".expected.json").read_text())["frames"]
    frames = decode(stem.with_suffix(".sigmf-meta"))
    assert [{key: frame[key] for key in expected[0]} for frame in frames] == expected
    assert set(frames[0]) == {*expected[0], "snr_db", "cfo_hz"}


def test_encoding_gives_valid_sigmf_that_decodes_under_any_of_its_names(
    cli, decode, psdu, tmp_path
):
    # The two long frames take the recording past one read.
    sent = [psdu(length).hex() for length in (14, 4095, 4095, 300)]
    result = cli("phy", "encode", "--rate", "4.5", "--out", "take.1", stdin="\n".join(sent))
    assert (result.returncode, result.stderr) == (0, "")
    assert {path.name for path in tmp_path.iterdir()} == {"take.1.sigmf-meta", "take.1.sigmf-data"}

    recording = sigmffile.fromfile(tmp_path / "take.1.sigmf-meta")
    recording.validate()
    places = [(a["core:sample_start"], a["core:sample_count"]) for a in recording.get_annotations()]
    assert not recording.read_samples(0, places[0][0]).any()
    for name in ("take.1", "take.1.sigmf-meta", "take.1.sigmf-data"):
        frames = decode(name)
        assert [frame["psdu_hex"] for frame in frames] == sent
        assert [(frame["sample_start"], frame["sample_count"]) for frame in frames] == places

    table = cli("phy", "decode", "take.1").stdout.splitlines()
    assert table[1].split()[:3] == ["1000", "4.5", "14"]
    assert len(table) == 6 and table[-1].startswith("4 frames")


def test_hex_may_be_written_in_the_usual_ways(cli, decode, psdu):
    sent = psdu(20)
    lines = [
        "\N{BYTE ORDER MARK}" + sent.hex().upper(),
        "",
        sent.hex(":"),
        f"\t{sent.hex(' ')}  ",
        "0x" + sent.hex(),
        " ".join(f"0X{octet:02x}" for octet in sent),
    ]
    assert cli(*ENCODE, stdin="\r\n".join(lines)).stderr == ""
    assert [frame["psdu_hex"] for frame in decode("take")] == [sent.hex()] * 5


def test_a_wrong_fcs_is_sent_with_a_warning(cli, decode, psdu):
    result = cli(*ENCODE, stdin=f"{psdu(20).hex()}\n{'ab' * 20}\n")
    assert result.returncode == 0 and "line 2: the FCS is abababab" in result.stderr
    assert len(decode("take")) == 1


@pytest.mark.parametrize(
    ("line", "phrase"),
    [
        ("00 1g", "line 2, column 5: 'g' is not a hex digit"),
        ("00:1:22", "line 2, column 4: an odd number"),
        ("0\x000\x00", "UTF-8"),
        pytest.param("00" * 4096, "line 2: longer than the 4095 bytes", id="oversize"),
        pytest.param("0" * 200_001, "line 2: longer than the 4095 bytes", id="endless"),
    ],
)
def test_bad_hex_is_located_and_leaves_no_files(cli, psdu, tmp_path, line, phrase):
    assert_refused(cli(*ENCODE, stdin=f"{psdu(20).hex()}\n{line}\n"), phrase)
    assert list(tmp_path.iterdir()) == []


def test_bad_options_and_empty_input_are_refused(cli, tmp_path):
    assert_refused(cli(*ENCODE, stdin="\n"), "no PSDUs")
    assert_refused(cli("phy", "encode", "--rate", "54", "--out", "x", stdin="00"), "3, 4.5, 6")
    assert_refused(cli("phy", "encode", "--rate", "6", "--out", "no/x", stdin="00"), "no/x")
    assert_refused(cli("phy", "encode", "--rate", "6", "--out", ".", stdin="00"), "folder")
    assert_refused(cli("phy", "decode", "x", "--phy", "other"), "builtin")
    assert list(tmp_path.iterdir()) == []


def test_a_recording_is_replaced_only_by_force_and_only_by_a_whole_one(cli, decode, psdu):
    first, second = psdu(20).hex(), psdu(30).hex()
    cli(*ENCODE, stdin=first)
    assert_refused(cli(*ENCODE, stdin=second), "take.sigmf-meta", "--force")
    assert_refused(cli(*ENCODE, "--force", stdin=f"{second}\nzz"))
    assert [frame["psdu_hex"] for frame in decode("take")] == [first]
    cli(*ENCODE, "--force", stdin=second)
    assert [frame["psdu_hex"] for frame in decode("take")] == [second]


@pytest.mark.parametrize(
    ("datatype", "dtype", "scale", "zero"),
    [
        ("cf64_le", "<f8", 1, 0),
        ("cf32_be", ">f4", 1, 0),
        ("ci32_le", "<i4", 1e8, 0),
        ("ci16_le", "<i2", 4000, 0),
        ("ci8", "i1", 30, 0),
        ("cu8", "u1", 30, 128),
    ],
)
def test_every_kind_of_complex_sample_is_read(decode, record, psdu, datatype, dtype, scale, zero):
    sent = psdu(40)
    parts = phy.modulate(sent, 6, 1).view(np.float32)
    record((parts * scale + zero).astype(dtype), datatype=datatype)
    assert [frame["psdu_hex"] for frame in decode("take")] == [sent.hex()]


def test_a_20_mhz_capture_has_802_11p_rate_names_and_true_hertz(decode, record, psdu):
    samples = phy.modulate(psdu(40), 6, 1)
    record(
        samples * np.exp(2j * np.pi * 50e3 / 20e6 * np.arange(len(samples)), dtype="c8"),
        sample_rate=20e6,
    )
    [frame] = decode("take")
    assert (frame["rate_mbps"], frame["cfo_hz"]) == (6, pytest.approx(50e3, abs=50))


def test_a_recording_cut_inside_a_sample_keeps_its_earlier_frames(cli, decode, psdu, tmp_path):
    sent = [psdu(100).hex(), psdu(1000).hex()]
    cli(*ENCODE, stdin="\n".join(sent))
    data = tmp_path / "take.sigmf-data"
    data.write_bytes(data.read_bytes()[:60_003])
    assert [frame["psdu_hex"] for frame in decode("take")] == sent[:1]


@pytest.mark.parametrize(
    ("fields", "phrase"),
    [
        ({"datatype": "rf32_le"}, "complex"),
        ({"datatype": None}, "core:datatype is missing"),
        ({"sample_rate": 12.5e6}, "resample"),
        ({"sample_rate": "fast"}, "core:sample_rate"),
        ({"num_channels": 2}, "one channel"),
        ({"trailing_bytes": "some"}, "sigmf_validate"),
        ({"dataset": "elsewhere.iq"}, "elsewhere.iq"),
    ],
)
def test_unusable_metadata_is_explained(cli, record, fields, phrase):
    record(np.zeros(100, np.complex64), **fields)
    assert_refused(cli("phy", "decode", "take", "--json"), "take.sigmf-meta", phrase)


def test_missing_empty_and_malformed_files_are_named(cli, record, tmp_path):
    assert_refused(cli("phy", "decode", "take"), "take.sigmf-meta", "No such file")
    record(np.zeros(0, np.complex64))
    assert_refused(cli("phy", "decode", "take"), "take.sigmf-data is empty")
    (tmp_path / "take.sigmf-data").unlink()
    assert_refused(cli("phy", "decode", "take"), "take.sigmf-data is missing")
    for text, phrase in [("{\n,}", "line 2, column 1"), ("[]", '"global"')]:
        (tmp_path / "take.sigmf-meta").write_text(text)
        assert_refused(cli("phy", "decode", "take"), "take.sigmf-meta", phrase)
