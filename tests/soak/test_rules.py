"""The soak's rules pass what is sound, and fail what is not."""

import shutil
from collections import Counter
from random import Random

import pytest
from attackers import EGO, LEAD, attacker, simulate

from v2v.events import frame_id
from v2v.log.capture import read_capture
from v2v.soak import delivery, logs, mutations, trials, usage, verdicts
from v2v.soak.terms import Check, StuckError, Terms
from v2v.stacks import US


def hour(memory_mb=lambda s: 40, handles=lambda s: 6, threads=lambda s: 1):
    samples = [
        usage.Sample(s, round(memory_mb(s) * 1e6), 0, handles(s), threads(s), s / 10)
        for s in range(0, 3600, 5)
    ]
    return {"local": samples}


@pytest.mark.parametrize(
    ("series", "passed"),
    [
        (hour(), True),
        (hour(lambda s: 30 + min(s, 800) / 40), True),  # Caches fill.
        (hour(lambda s: 40 + 5 * (s > 2000)), True),  # A stall stretches the heap.
        (hour(lambda s: 40 + 50 * (s > 3560)), True),  # A passing peak.
        (hour(lambda s: 40 + s * 170 * 8 / 1e6), False),  # One pointer for each message.
        (hour(lambda s: 40 + 13 * (s > 3000)), False),
        (hour(handles=lambda s: 6 + s // 2000), False),
        (hour(threads=lambda s: 1 + s // 2000), False),
        ({"local": hour()["local"][:100]}, False),  # It died in the warm-up.
    ],
)
def test_flat(series, passed):
    assert [check.passed for check in usage.flat(series, 3600)] == [passed]


def test_bounded():
    assert next(usage.bounded(hour(lambda s: 40 + min(s, 20)))).passed
    assert not next(usage.bounded(hour(lambda s: 40 + s / 30))).passed
    assert not next(usage.bounded(hour(handles=lambda s: 6 + s // 1000))).passed


@pytest.mark.parametrize(
    ("late", "passed"),
    [
        (lambda s: Counter(valid=10), True),
        (lambda s: Counter(stale=10) if s % 3 == 0 else Counter(valid=10), True),  # A busy host.
        (lambda s: Counter(untrusted=10), False),
        (lambda s: Counter(valid=9, lost=1), False),
        (lambda s: Counter(skipped=10), False),
        (lambda s: Counter(valid=5), False),
        (lambda s: Counter(), False),
    ],
)
def test_delivery_at_the_end(late, passed):
    first, last = range(30), range(330, 360)
    well = {second: Counter(valid=10) for second in (*first, *last)}
    senders = {"well": well, "other": well | {second: late(second) for second in last}}
    assert delivery.steady("ego", senders, first, last).passed == passed


@pytest.mark.parametrize(
    ("radio", "local", "captured", "passed"),
    [
        ({}, {}, 95, True),
        ({"expired": 3}, {}, 95, False),
        ({"frames": 97}, {"reads": 97}, 97, False),
        ({}, {"reads": 94}, 95, False),
        ({}, {"reads": 94, "socket_drops": 1}, 94, True),
        ({}, {}, 94, False),
    ],
)
def test_the_radio_adds_up(radio, local, captured, passed):
    counters = {
        "radio": {"transmitted": 96, "expired": 4, "frames": 95} | radio,
        "local ego": {"reads": 95} | local,
    }
    assert logs.radio_adds_up(counters, 100, captured).passed == passed


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    path = tmp_path_factory.mktemp("soak") / "run"
    tesla = {**LEAD, "name": "tesla", "scheme": "tesla-commitment", "start_m": [90, 0]}
    simulate(path, EGO, LEAD, tesla, attacker("spoof"))
    return path


@pytest.fixture
def run(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "run")


def last_row(data):
    return data.splitlines(keepends=True)[-1]


def forgeries(run):
    return logs.no_forgery(run, ("spoof",))


@pytest.mark.parametrize(
    ("rule", "name", "spoil"),
    [
        (logs.intact, "received.csv", lambda data: data[:-1]),
        (logs.intact, "sent.csv", lambda data: data[:-30] + b"\n"),
        (logs.intact, "sent.csv", lambda data: data.removesuffix(last_row(data))),
        (logs.intact, "capture.pcapng", lambda data: data[:-9]),
        (logs.balance, "received.csv", lambda data: data + last_row(data)),
        (logs.balance, "received.csv", lambda data: data.removesuffix(last_row(data))),
        (forgeries, "received.csv", lambda data: data.replace(b"untrusted", b"valid", 1)),
        (forgeries, "received.csv", lambda data: data.replace(b"untrusted", b"lost")),
    ],
)
def test_a_spoilt_log_fails(run, rule, name, spoil):
    assert rule(run).passed
    (run / name).write_bytes(spoil((run / name).read_bytes()))
    assert not rule(run).passed


def test_only_what_is_authenticated_counts_as_altered(sound):
    originals = verdicts.Originals(US)
    frames = {frame_id(frame): frame for _, frame in read_capture(sound / "capture.pcapng")}
    for frame in frames.values():
        originals.add(frame)
    sent = dict(logs.columns(sound / "sent.csv", "scheme", "frame_id"))

    def survives(scheme, at):
        frame = bytearray(frames[int(sent[scheme])])
        frame[at] ^= 1
        return originals.message_in(bytes(frame), scheme) is not None

    assert [survives("ecdsa-p256", at) for at in (12, 50, -1)] == [True, False, False]
    assert [survives("tesla-commitment", at) for at in (50, -33, -32)] == [False, False, True]


def test_a_valid_message_that_nobody_sent_fails(sound):
    def judge(skipped):
        originals = verdicts.Originals(US)
        for _, frame in read_capture(sound / "capture.pcapng"):
            if frame_id(frame) != skipped:
                originals.add(frame)
        return {check.name: check.passed for check in verdicts.judge(sound, originals)}

    valid = dict(logs.columns(sound / "received.csv", "outcome", "frame_id"))["valid"]
    assert judge(None)["nothing altered valid"] and not judge(int(valid))["nothing altered valid"]
    assert not judge(None)["reached the verifiers"]  # No frame was damaged.


def test_every_sender_must_be_accepted_after_the_damage(run):
    assert verdicts.still_verifies(run, run, 0).detail.endswith("2 of 3 senders; not spoof")
    sent = (run / "sent.csv").read_text().splitlines(keepends=True)
    (run / "sent.csv").write_text("".join(row for row in sent if "spoof" not in row))
    size = (run / "received.csv").stat().st_size
    passed = [verdicts.still_verifies(run, run, after).passed for after in (size // 2, size)]
    assert passed == [True, False]


def test_damage_is_seeded_and_always_changes_the_frame():
    frame = bytes(range(200))
    first, again = (list(mutations.damaged(frame, 500, Random(1), [frame[::-1]])) for _ in "12")
    assert first == again and frame not in first and len(set(first)) > 450
    assert all(one.startswith(frame[:26]) for one in first[:450])
    assert not all(one.startswith(frame[:26]) for one in first[450:])


def test_a_stuck_case_fails_the_soak_and_the_next_is_tried(tmp_path, monkeypatch):
    def stuck(terms):
        yield Check("starts", True, "")
        raise StuckError("it hung")

    cases = {"first": stuck, "second": lambda terms: iter([Check("fine", True, "")])}
    monkeypatch.setattr(trials, "cases", lambda trial, quick: cases)
    records = list(trials.soak(["kill"], Terms(tmp_path, False, 8, 0, 1, print)))
    assert [record["passed"] for record in records] == [True, False, True]
    assert '"status": "failed"' in (tmp_path / "soak.json").read_text()
