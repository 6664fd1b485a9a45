import time

import pytest

from v2v.drivers.equip import equip
from v2v.drivers.watch import Watch
from v2v.events import Received
from v2v.fleet.document import Document
from v2v.fleet.resolve import resolve
from v2v.model import MS
from v2v.scenario import build_station


@pytest.mark.parametrize(("kind", "outcome"), [("v2verifier", "valid"), ("udp", "incomplete")])
def test_a_last_frame_may_wait_in_the_flowgraph_for_the_next_message(kind, outcome):
    vehicles = [{"role": "local"}, {"scheme": "ml-dsa-44"}]
    plan = resolve(Document.of("fleet", {"link": {"kind": kind}, "vehicles": vehicles}))
    now_ns = time.time_ns()
    _, kits = equip(plan, plan.members, None, now_ns, Watch())
    local, remote = (build_station(kit, now_ns, lambda: 0) for kit in kits)
    frames = []
    while not frames:
        frames, _, wake_ns = remote.advance(now_ns)
        now_ns = now_ns if frames else wake_ns
    events = []
    for frame, late_ms in [*((one, 0) for one in frames[:1] + frames[2:]), (frames[1], 110)]:
        local.receive(frame, now_ns + late_ms * MS)
        for _ in range(10):
            events += local.advance(now_ns + late_ms * MS)[1]
    assert next(one.outcome for one in events if isinstance(one, Received)) == outcome
