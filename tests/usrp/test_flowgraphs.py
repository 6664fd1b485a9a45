"""The bundled USRP graphs, alone and through --flowgraph."""

import signal

import pytest
import yaml
from harness import await_line, compile_graph, finish, rows

from v2v import bundled

GRAPHS = (bundled.DATA / "flowgraphs").resolve()


def test_the_tx_and_rx_graphs_run_as_scripts(host, other, tmp_path, until):
    scripts = []
    for one, name, more in ((host, "tx", ["--transmit=1"]), (other, "rx", [])):
        compile_graph(f"usrp-{name}.grc", tmp_path)
        (tmp_path / f"{name}.yaml").write_text(f"profile: b210\nargs: '{one.args}'")
        arguments = f"usrp_{name}.py", f"--profile={name}.yaml"
        assert "frequency_hz: missing" in one.python(*arguments, *more).communicate()[1]
        scripts.append(one.python(*arguments, "--frequency-hz=5.9e9", *more))
    refused = host.python("usrp_tx.py", "--profile=tx.yaml", "--frequency-hz=5.9e9")
    assert "Set its `transmit` to 1" in refused.communicate()[1]
    until(lambda: host.events("tx_stream") and other.events("settings"))

    local = other.start("local", "fleet.yaml", "--out=b")
    await_line(local, "Waiting for the first frame")
    host.run("remote", "fleet.yaml")
    finish(local)
    for script in scripts:
        script.send_signal(signal.SIGINT)
        finish(script)
    assert sum(row["outcome"] == "valid" for row in rows(tmp_path / "b/received.csv")) > 30


def test_an_edited_graph_takes_the_fleets_settings(host, tmp_path):
    graph = yaml.safe_load((GRAPHS / "usrp-transceiver.grc").read_text())
    (source,) = [block for block in graph["blocks"] if block["id"] == "v2v_usrp_source"]
    source["parameters"]["gain_db"] = "31"
    (tmp_path / "my graph.grc").write_text(yaml.safe_dump(graph))
    arguments = "--transmit", "--flowgraph=my graph.grc", "--out=run", "--record-iq"
    assert "my graph.grc" in host.run("run", "fleet.yaml", *arguments)
    gains = {one["direction"]: one["gain_db"] for one in host.events("settings")}
    assert gains == {"rx": 31, "tx": 45}
    assert host.read("run/manifest.json")["counters"]["radio"]["frames"] > 60
    assert host.read("run/iq.sigmf-meta")["captures"][0]["core:frequency"] == 5.9e9


@pytest.mark.parametrize("name", ["tx", "rx", "transceiver"])
def test_the_other_phys_graphs_differ_only_in_the_phy(gnuradio, tmp_path, name):
    scripts = []
    for stem in (f"usrp-{name}", f"usrp-{name}-gr-ieee802-11"):
        compile_graph(f"{stem}.grc", tmp_path)
        script = (tmp_path / f"{stem.replace('-', '_')}.py").read_text()
        scripts.append(script.replace(stem.replace("-", "_"), "graph"))
    assert scripts[0].replace("'builtin'", "'gr-ieee802-11'") == scripts[1] != scripts[0]
