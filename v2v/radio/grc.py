"""Running a user's GNU Radio Companion graph as the radio."""

import importlib
import inspect
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml
from gnuradio import gr

from v2v import bundled, udp
from v2v.errors import InputError, RunError
from v2v.radio import blocks
from v2v.radio.graphs import Graph
from v2v.radio.settings import Settings
from v2v.radio.usrp.device import one_line

_MAX_BYTES = 5_000_000
_BUILT_IN = ("epy_", "virtual_")
# The ids of the transmitting blocks of ours, UHD's, and the other SDRs' that GNU Radio knows.
_RADIATES = re.compile(r"(usrp|soapy|osmosdr|iio|limesdr|bladerf).*sink|tx_radio", re.IGNORECASE)


def load(settings: Settings) -> Graph:
    assert settings.flowgraph
    path = Path(settings.flowgraph)
    ids = _inspect(path, settings.transmit)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        script = _compile(path, folder, ids)
        sys.path[:0] = [scratch, str(path.parent)]  # Its embedded blocks, and its neighbours.
        try:
            module = importlib.import_module(script.stem)
            maker = inspect.signature(module.main).parameters["top_block_cls"].default
            wanted = inspect.signature(maker).parameters
            top = maker(**{k: v for k, v in _parameters(settings, folder).items() if k in wanted})
        except (InputError, RunError):
            raise
        except Exception as error:  # The graph is the user's program, and may raise anything.
            problem = f"{type(error).__name__}: {one_line(error)}"
            raise InputError(f"{path}: {problem}. Mend it in GNU Radio Companion.") from None
    assert isinstance(top, gr.top_block)
    graph = Graph(top, vars(top).values())
    # Airtime and padding are worked out from the fleet, so it must agree with what is really sent.
    for transmitter in graph.blocks_of(blocks.Transmitter):
        for key, value in transmitter._settings.items():
            if value != (ours := getattr(settings, key)):
                problem = f"its Transmitter has {key} {value}, and the fleet has {ours}"
                raise InputError(f"{path}: {problem}. Add --set link.{key}={value}.")
    for channel in graph.blocks_of(blocks.LoopbackChannel):
        noise = "no noise" if channel._snr_db is None else f"{channel._snr_db:g} dB SNR"
        graph.notes.append(
            f"{path.name}'s channel has {noise} and {channel._fading or 'no'} fading."
        )
    return graph


def _inspect(path: Path, transmit: bool) -> set[str]:
    """Returns the ids of the blocks in use."""
    try:
        with path.open("rb") as file:
            graph = yaml.safe_load(file.read(_MAX_BYTES))
        kind = graph["options"]["parameters"].get("generate_options", "qt_gui")
        used = [b for b in graph["blocks"] if b["states"].get("state") not in ("disabled", False)]
        radiating = [block["name"] for block in used if _RADIATES.search(block["id"])]
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, RecursionError):
        advice = "Open it in GNU Radio Companion 3.10 and save it."
        raise InputError(f"{path}: not a flowgraph that can be read. {advice}") from None
    if kind != "no_gui":
        raise InputError(
            f"{path}: its Options block generates `{kind}`. Choose No GUI there. Or run it from "
            "GNU Radio Companion, beside `v2v local` and `v2v remote`."
        )
    if radiating and not transmit:
        raise InputError(
            f"{path}: its block `{radiating[0]}` transmits. Add --transmit to allow it."
        )
    return {block["id"] for block in used}


def _compile(path: Path, folder: Path, ids: set[str]) -> Path:
    grcc = shutil.which("grcc", path=Path(sys.executable).parent) or shutil.which("grcc")
    if not grcc:
        raise RunError("--flowgraph needs grcc. Install GNU Radio Companion, which has it.")
    ours = (bundled.DATA / "flowgraphs" / "blocks").resolve()
    search = os.pathsep.join(filter(None, [str(ours), os.environ.get("GRC_BLOCKS_PATH")]))
    # Under our interpreter, so that it finds v2v when it evaluates the blocks' imports.
    result = subprocess.run(
        [sys.executable, grcc, "-o", folder, path],
        env=os.environ | {"GRC_BLOCKS_PATH": search},
        capture_output=True,
        text=True,
        check=False,
    )
    for script in folder.glob("*.py") if result.returncode == 0 else ():
        if "def main(top_block_cls=" in script.read_text():
            return script.rename(script.with_stem("v2v_user_flowgraph"))
    output = result.stdout + result.stderr
    # grcc drops a block that it does not know, and complains only of the loose ends.
    folders = [Path(line.strip()) for line in output.splitlines() if line.startswith("\t/")]
    known = {file.name.split(".")[0] for one in folders for file in one.glob("*.block.yml")}
    if known and (unknown := sorted(i for i in ids - known if not i.startswith(_BUILT_IN))):
        advice = "Install its module, or add its folder to GRC_BLOCKS_PATH."
        raise InputError(f"{path} does not compile, and `{unknown[0]}` seems unknown. {advice}")
    output = re.sub(r"\.(?=[A-Z])", ". ", output)
    faults = re.search(r"errors? from flowgraph:(.*?)\*{5}", output, re.DOTALL)
    detail = " ".join((faults[1] if faults else output[-300:]).split())[:400]
    raise InputError(f"{path} does not compile: {detail} Mend it in GNU Radio Companion.")


def _parameters(settings: Settings, folder: Path) -> dict[str, Any]:
    """What the fleet says, under the names of the bundled graphs' Parameter blocks."""
    values: dict[str, Any] = {
        "radio_address": udp.join_address(settings.address),
        "rate_mbps": settings.rate_mbps,
        "mtu": settings.mtu,
        "transmit": int(settings.transmit),
    }
    if not (usrp := settings.usrp):
        return values | {"snr_db": settings.snr_db, "cfo_hz": settings.cfo_hz}
    profile = folder / "profile.yaml"
    profile.write_text(yaml.safe_dump(usrp.model_dump(mode="json", exclude_none=True)))
    return values | {"profile": str(profile), "frequency_hz": usrp.frequency_hz}
