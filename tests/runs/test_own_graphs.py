"""`--flowgraph`, with edits that would otherwise spoil the figures unnoticed."""

import pytest
import yaml

from v2v import bundled

STATES = {"coordinate": [0, 0], "rotation": 0, "state": "enabled"}


@pytest.fixture
def edited(gnuradio, cli, tmp_path):
    def edited(change):
        graph = yaml.safe_load((bundled.DATA / "flowgraphs/loopback.grc").read_text())
        change(graph, {block["name"]: block for block in graph["blocks"]})
        (tmp_path / "mine.grc").write_text(yaml.safe_dump(graph))
        return cli("run", "two-cars", "--set=duration_s=3", "--flowgraph=mine.grc")

    return edited


def inserted(block_id, **parameters):
    def change(graph, blocks):
        graph["blocks"].append(
            {"name": "x", "id": block_id, "parameters": parameters, "states": STATES}
        )
        graph["connections"][2:3] = [["channel", "0", "x", "0"], ["x", "0", "receiver", "0"]]

    return change


def test_the_graphs_own_channel_is_reported(edited):
    result = edited(lambda graph, blocks: blocks["channel"]["parameters"].update(snr_db="17"))
    assert result.returncode == 0 and "17 dB SNR and no fading" in result.stdout


@pytest.mark.parametrize(
    ("change", "status", "cause"),
    [
        (inserted("blocks_head", num_items="10000000"), 1, "stream of samples has stopped"),
        (inserted("foo_packet_pad2"), 2, "`foo_packet_pad2` seems unknown"),
        (lambda g, b: b["transmitter"]["parameters"].update(rate_mbps="27"), 2, "rate_mbps=27"),
        (lambda g, b: g["options"]["parameters"].update(generate_options="qt_gui"), 2, "No GUI"),
        (lambda g, b: g.pop("blocks"), 2, "not a flowgraph"),
    ],
)
def test_a_graph_that_would_mislead_is_refused(edited, change, status, cause):
    result = edited(change)
    assert result.returncode == status and cause in result.stderr, result.stderr
