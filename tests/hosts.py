"""Hosts, each a network namespace with a stand-in USRP. UHD runs nowhere else."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import finish
from usrp import standin

MODELS = {"b200": "b210", "n210-ubx": "n210"}
FLEET = """
duration_s: 3
warmup_s: 0.5
link:
  kind: usrp
  usrp: {frequency_hz: 5.9e9, setup: cabled}
vehicles:
  - {name: ego, role: local, speed_mps: 25, heading_deg: 90}
  - name: lead
    start_m: [60, 0]
    speed_mps: 25
    heading_deg: 90
    events: [{at_s: 1, brake_mps2: 8}]
  - {name: van, scheme: ml-dsa-44, start_m: [-200, 0], speed_mps: 25, heading_deg: 90}
"""


@pytest.fixture(scope="session")
def module_path(need, request):
    lacking = standin.missing()
    need(not lacking, lacking)
    tools = all(map(shutil.which, ["unshare", "nsenter", "ip"]))
    need(tools and subprocess.call(["unshare", "-rn", "true"]) == 0, "network namespaces, and ip")
    return standin.build(request.config.rootpath / "build" / "standin")


class Host:
    def __init__(self, name, spawn, folder, module_path, beside=None):
        self.name, self._spawn, self._folder = name, spawn, folder
        self.env = [f"UHD_MODULE_PATH={module_path}", f"XDG_STATE_HOME={folder / 'state'}"]
        self.env.append("V2V_REPORT=summary")  # Drawing would be a quarter of a test's time.
        self.profile, self.faults = "b210", ""
        entry = [*beside._enter, "unshare", "-n"] if beside else ["unshare", "-rn"]
        self.holder = spawn(*entry[1:], "sh", "-c", "echo; exec sleep 600", program=entry[0])
        self.holder.stdout.readline()
        self._enter = ["nsenter", "-t", str(self.holder.pid), "-U", "-n", "--preserve-credentials"]
        self.ip("link set lo up")

    def ip(self, command):
        subprocess.run([*self._enter, "ip", *command.split()], check=True)

    def set_clock_ahead(self, seconds):
        folder = Path(__file__).parent / "usrp" / "wrong_clock"
        self.env += [f"PYTHONPATH={folder}", f"WRONG_BY_NS={round(seconds * 1e9)}"]

    @property
    def args(self):
        model = MODELS.get(self.profile, self.profile)
        return f"type=standin,model={model},serial={self.name},air={self._folder},{self.faults}"

    @property
    def radio(self):
        """The options that put this host's radio in place of the profile's."""
        return [f"--set=link.usrp.profile={self.profile}", f"--set=link.usrp.args={self.args}"]

    def execute(self, *command):
        return self._spawn(*self._enter[1:], "env", *self.env, *command, program="nsenter")

    def python(self, *args):
        return self.execute(sys.executable, *args)

    def start(self, *args, radio=True):
        return self.python(Path(sys.executable).with_name("v2v"), *args, *self.radio * radio)

    def run(self, *args, status=0, **options):
        return finish(self.start(*args, **options), status)

    def events(self, kind):
        return [one for one in standin.journal(self._folder, self.name) if one["event"] == kind]

    def read(self, name):
        return json.loads((self._folder / name).read_text())


@pytest.fixture
def host(spawn, tmp_path, module_path):
    (tmp_path / "fleet.yaml").write_text(FLEET)
    made = Host("A", spawn, tmp_path, module_path)
    yield made
    assert not made.events("violation")


@pytest.fixture
def other(host, spawn, tmp_path, module_path):
    """A second host, at 10.9.0.2 on a cable to the first, which is 10.9.0.1."""
    made = Host("B", spawn, tmp_path, module_path, beside=host)
    host.ip(f"link add lab type veth peer name lab netns {made.holder.pid}")
    for number, one in enumerate((host, made), 1):
        one.ip(f"address add 10.9.0.{number}/24 dev lab")
        one.ip("link set lab up")
    yield made
    assert not made.events("violation")
