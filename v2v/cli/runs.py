"""`v2v run`, and its parts one by one."""

import json
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from v2v.cli import old_links
from v2v.cli.old_links import AnyFleet, Dsrc, Test
from v2v.cli.options import Fleet, Only, Settings, Transmit
from v2v.cli.reports import conclude
from v2v.cli.view import Browser, Gui, GuiOption, Port, beside_run
from v2v.errors import InputError, RunError
from v2v.text import choose_from, printable

if TYPE_CHECKING:
    from v2v.drivers.request import Request
    from v2v.fleet.plan import Plan

INTERRUPTED = 130
_DAY_S = 86_400

Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="A new run folder.", show_default="runs/FLEET-TIME"),
]
Keys = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="The key store that the parts share, or this host's export. See `v2v keys`.",
        show_default="~/.local/state/v2v/keys",
    ),
]
StartAt = Annotated[
    float | None,
    typer.Option(metavar="UNIX_TIME", help="When the fleet's time 0 is. Give every part the same."),
]
Flowgraph = Annotated[
    Path | None, typer.Option(metavar="FILE.grc", help="Run this graph as the radio.")
]
RecordIq = Annotated[
    bool, typer.Option("--record-iq", help="Keep the received samples, at 40 MB a second.")
]
Replay = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Hear a run folder, a capture or a SigMF recording."),
]
OwnKeys = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A key store, in place of fresh keys.")
]


def replay_settings(replay: Path | None) -> list[str]:
    if not replay:
        return []
    if not replay.exists() and (stem := Path(f"{replay}.sigmf-meta")).exists():
        replay = stem
    if not replay.exists():
        raise InputError(f"--replay {replay}: there is no such file or folder.")
    path = json.dumps(str(replay.resolve()), ensure_ascii=False)
    return ["link.kind=replay", f"link.file={path}"]


def run(
    fleet: AnyFleet = None,
    settings: Settings = None,
    out: Out = None,
    transmit: Transmit = False,
    flowgraph: Flowgraph = None,
    record_iq: RecordIq = False,
    replay: Replay = None,
    keys: OwnKeys = None,
    gui: GuiOption = False,
    port: Port = None,
    browser: Browser = True,
    dsrc: Dsrc = False,
    test: Test = False,
) -> None:
    """Run a fleet: start everything, stop everything, and summarise."""
    from v2v.drivers.request import Request

    settings = [*(settings or []), *replay_settings(replay)]
    own_radio = bool(flowgraph) or record_iq
    fleet = old_links.locate(fleet)
    plan = old_links.load(fleet, settings, whole=True, dsrc=dsrc, test=test, own_radio=own_radio)
    request = Request(
        out=out, keys=keys, transmit=transmit, flowgraph=flowgraph, record_iq=record_iq
    )
    _run(plan, request, Gui.asked(gui, port, browser))


def remote(
    fleet: AnyFleet = None,
    settings: Settings = None,
    out: Out = None,
    keys: Keys = None,
    start_at: StartAt = None,
    only: Only = None,
    transmit: Transmit = False,
    flowgraph: Flowgraph = None,
    dsrc: Dsrc = False,
    test: Test = False,
) -> None:
    """Run only a fleet's remote vehicles and roadside units. Start the listeners first.

    With --transmit they send through this host's USRP, and otherwise to a `v2v radio`.
    """
    options = {"out": out, "only": only or [], "transmit": transmit, "flowgraph": flowgraph}
    fleet, radio = old_links.locate(fleet), bool(flowgraph)
    plan = old_links.load(fleet, settings or [], whole=False, dsrc=dsrc, test=test, own_radio=radio)
    _run_part("remote", fleet, plan, keys, start_at, radio, options)


def local(
    fleet: AnyFleet = None,
    settings: Settings = None,
    out: Out = None,
    keys: Keys = None,
    start_at: StartAt = None,
    only: Only = None,
    radio: Annotated[
        bool, typer.Option("--radio", help="Run this host's radio too, in place of `v2v radio`.")
    ] = False,
    transmit: Transmit = False,
    flowgraph: Flowgraph = None,
    record_iq: RecordIq = False,
    gui: GuiOption = False,
    port: Port = None,
    browser: Browser = True,
    dsrc: Dsrc = False,
    test: Test = False,
) -> None:
    """Run only a fleet's local vehicles, for its duration from the first frame."""
    options = {"out": out, "only": only or [], "transmit": transmit, "flowgraph": flowgraph}
    radio = radio or bool(flowgraph) or record_iq
    options["record_iq"] = record_iq
    view = Gui.asked(gui, port, browser)
    fleet = old_links.locate(fleet)
    plan = old_links.load(fleet, settings or [], whole=False, dsrc=dsrc, test=test, own_radio=radio)
    _run_part("local", fleet, plan, keys, start_at, radio, options, view)


def radio(
    fleet: Fleet,
    settings: Settings = None,
    transmit: Transmit = False,
    graph: Annotated[
        str | None,
        typer.Option(
            metavar="tx|rx|transceiver",
            help="What a USRP does.",
            show_default="transceiver with --transmit, else rx",
        ),
    ] = None,
    flowgraph: Flowgraph = None,
    record_iq: RecordIq = False,
    out: Out = None,
) -> None:
    """Run only a fleet's flowgraph, until Ctrl-C."""
    from collections import Counter

    from v2v.analysis.caveats import from_counters
    from v2v.cli.progress import Display
    from v2v.drivers.request import Request
    from v2v.drivers.run import relay
    from v2v.radio.settings import GRAPHS

    plan = old_links.load_for_radio(fleet, settings or [])
    if not (link := plan.fleet.link).has_radio:
        advice = "Use `loopback` or `usrp`."
        raise InputError(f"{fleet}: link.kind is {link.kind}, which has no radio. {advice}")
    if graph and (graph := graph.lower()) not in GRAPHS:
        raise InputError(f"--graph {graph}: not a graph. {choose_from(graph, GRAPHS)}")
    request = Request(
        frozenset({"radio"}),
        out=out,
        transmit=transmit,
        graph=graph,
        flowgraph=flowgraph,
        record_iq=record_iq,
    )
    with Display(plan.fleet.duration_s) as display:
        counted, result = relay(plan, request, display)
    counters = Counter(counted)
    print(f"{counters['transmitted']:,} frames transmitted, {counters['frames']:,} decoded.")
    for warning in from_counters(counters):
        print(f"Warning: {warning}")
    if result:
        print(printable(f"Log: {result.folder}. Name it in `v2v report` beside the vehicles'."))
    if result and result.error:
        raise RunError(result.error)


def _run_part(
    role: str,
    fleet: str,
    plan: "Plan",
    keys: Path | None,
    start_at: float | None,
    radio: bool,
    options: dict[str, Any],
    gui: Gui | None = None,
) -> None:
    from v2v.drivers.request import Request
    from v2v.pki.store import default_path

    if not (link := plan.fleet.link).live:
        raise InputError(
            f"{fleet}: link.kind is {link.kind}, which runs in one piece. Use `v2v run`."
        )
    if not any(member.listens == (role == "local") for member in plan.members):
        raise InputError(f"{fleet}: no vehicle has `role: {role}`. Add one.")
    if start_at is not None and not -plan.fleet.duration_s < start_at - time.time() < _DAY_S:
        advice = f"Give a Unix time in the next day; it is now {time.time():.0f}."
        raise InputError(f"--start-at {start_at:.0f}: the run would be over, or far off. {advice}")
    radio = radio or (options["transmit"] and link.kind == "usrp")
    request = Request(
        frozenset({role, "radio"} if radio else {role}),
        keys=keys or default_path(),
        start_ns=None if start_at is None else round(start_at * 1e9),
        **options,
    )
    _run(plan, request, gui)


def _run(plan: "Plan", request: "Request", gui: Gui | None = None) -> None:
    from v2v.cli.progress import Display
    from v2v.drivers import run as driver

    old_links.announce(plan, request.parts)
    with beside_run(gui) as show:
        with Display(plan.fleet.duration_s, show) as display:
            result = driver.run(plan, request, display)
        try:
            conclude(result.folder)
        except KeyboardInterrupt:
            advice = f"For the report, run: v2v report {result.folder}"
            print(f"The logs are whole. {advice}", file=sys.stderr)
            raise
        except RunError as failure:
            from v2v.log.folder import mark_failed

            error = f"{result.error} {failure}" if result.error else str(failure)
            mark_failed(result.folder, error)
            raise RunError(error) from None
        if result.error:
            raise RunError(result.error)
        if result.status == "interrupted":
            raise typer.Exit(INTERRUPTED)
