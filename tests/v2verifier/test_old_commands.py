import pytest
from typer.main import get_command

from v2v.cli import app, runs
from v2v.errors import InputError

V2V = get_command(app)


@pytest.fixture
def asks(lab, monkeypatch):
    """What a command line would run: its parts, its link, and whether it has a map."""
    lab.init()
    monkeypatch.chdir(lab.path)
    calls = []
    monkeypatch.setattr(runs, "_run", lambda *args: calls.append(args))

    def asks(line):
        V2V.main(line.split(), standalone_mode=False)
        asks.plan, request, gui = calls.pop()
        link = asks.plan.fleet.link
        kind = "test" if link.carries_payloads and not link.feeds_flowgraph else link.kind
        return " ".join([*sorted(request.parts), kind, *["gui"] * bool(gui)])

    return asks


@pytest.mark.parametrize(
    ("line", "meaning"),
    [
        ("remote", "remote v2verifier"),
        ("local dsrc -g", "local v2verifier gui"),
        ("local -g dsrc --device sdr", "local v2verifier gui"),
        ("remote dsrc --with-gui", "remote v2verifier"),
        ("transmitter --test", "remote test"),
        ("transmitter -t", "remote test"),
        ("receiver -t dsrc", "local v2verifier"),
        ("receiver -t dsrc -g web --test", "local test gui"),
        ("receiver --technology=dsrc --with-gui=tk", "local v2verifier gui"),
        ("receiver -t init.yml", "local test"),
        ("receiver -g init.yml DSRC", "local v2verifier gui"),
        ("dsrc receiver --test --gui", "local test gui"),
        ("dsrc receiver tkgui", "local v2verifier gui"),
        ("dsrc transmitter nogui --test", "remote test"),
        ("dsrc transmitter webgui two-cars", "remote v2verifier"),
        ("transmitter two-cars", "remote loopback"),
        ("receiver two-cars --radio", "local radio loopback"),
        ("receiver init.yml --set link.kind=udp", "local udp"),
        ("receiver two-cars --out dsrc --only ego", "local loopback"),
        ("transmitter two-cars --set link.kind=usrp --transmit --test", "remote test"),
        ("run", "local radio remote loopback"),
        ("run . --test", "local radio remote udp"),
        ("run init.yml dsrc", "local radio remote v2verifier"),
    ],
)
def test_each_release_s_command_lines(asks, line, meaning):
    assert asks(line) == meaning


def test_the_ports_are_v2verifier_s(asks):
    asks("transmitter")
    link = asks.plan.fleet.link
    assert (link.radio_address, link.local_address) == ("127.0.0.1:52001", "127.0.0.1:4444")


def test_the_configuration_is_found_from_the_build_folder(asks, lab, monkeypatch):
    monkeypatch.chdir(lab.write("build/Makefile", "").parent)
    with pytest.raises(InputError, match="missing FLEET"):
        asks("dsrc receiver")
    lab.config()
    assert asks("dsrc receiver") == "local v2verifier"
    assert asks.plan.name == "config"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cv2x transmitter nogui --test", "no C-V2X radio layer"),
        ("local cv2x --device cohda", "link.mtu=c-v2x"),
        ("receiver -t cv2x", "link.mtu=c-v2x"),
        ("dsrc", "add transmitter or receiver"),
        ("dsrc initiate nogui", "transmit: true"),
        ("transmitter --spoofer", "attack: spoof"),
        ("transmitter --set link.mtu=1529", "stops at 1528"),
        ("transmitter --set link.local_address=:0", "give the flowgraph's port"),
        ("transmitter --set vehicles.vehicle1.attack=flood", "must not reach the open air"),
        ("transmitter --test --set vehicles.vehicle1.attack=replay", "a copy from its original"),
        (
            "run dsrc --set queries={} --set vehicles=[{},{}] --set vehicles.0.role=rsu",
            "need their own",
        ),
    ],
)
def test_what_is_not_offered_is_explained(asks, line, message):
    with pytest.raises(InputError, match=message):
        asks(line)
