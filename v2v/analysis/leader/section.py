"""The group-leader protocol's section of a report."""

from collections.abc import Iterator
from operator import itemgetter

from v2v.analysis.blocks import Block, Column, Record, Section, Table, column
from v2v.analysis.leader import tables
from v2v.analysis.leader.figures import headline


def section(runs: tables.Runs) -> Section:
    return Section("Group leader", list(_blocks(runs)) if runs else [])


def _blocks(runs: tables.Runs) -> Iterator[Block]:
    for label, run in runs.items():
        if not label:
            yield f"On {run['group']}, in the {run['mode']} mode. {' '.join(tables.sentences(run))}"
        elif said := " ".join(tables.troubles(run)):
            yield f"{label}: {said}"
    yield from map(_worded, tables.tables(runs))
    yield " ".join(tables.caveats(runs))
    if run := runs.get("", {}):
        times = {"entered_s": "Entered", "joined_rsu_s": "Joined an RSU"}
        times |= {"joined_leader_s": "Joined a leader"}
        columns = [
            column("name", "Vehicle"),
            *(column(key, f"{title} (s)", "{:.2f}".format) for key, title in times.items()),
            *(column(key, key.capitalize(), str) for key in ("reports", "delivered")),
        ]
        title = "Who joined, and when"
        yield Table("leader-vehicles", title, run["by_vehicle"], columns, folded=True)
    yield from _numbers(runs)


def _worded(table: tables.Table) -> Table:
    """Its cells mix our figures with the paper's, so `_numbers` has its files."""
    titles = [" ".join(lines).strip() for lines in zip(*table.headings, strict=True)]
    rows = [
        {"_group": group, **{f"_{n}": cell for n, cell in enumerate(row)}}
        for group, some in table.groups.items()
        for row in some
    ]
    columns = [Column(title, itemgetter(f"_{n}"), not n) for n, title in enumerate(titles)]
    return Table("", table.title, rows, columns, table.key)


def _numbers(runs: tables.Runs) -> Iterator[Table]:
    def keys(label: str, run: Record) -> dict[str, object]:
        return {"variant": label, "group": run["group"], "mode": run["mode"]}

    named = [(keys(*one), one[1]) for one in runs.items()]
    yield Table("leader-joins", "Joins and reports", [k | headline(run) for k, run in named])
    loads = [
        k | {"phase": phase, **load, "work_basis": run["work_basis"]}
        for k, run in named
        for phase, load in run["rsu_load"].items()
        if load
    ]
    yield Table("leader-rsu-load", "RSU load", loads)
    for key, title in (("messages", "Message sizes"), ("energy", "Energy per step, modelled")):
        yield Table(f"leader-{key}", title, [k | row for k, run in named for row in run[key]])
