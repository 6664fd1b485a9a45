"""Commands that answer a question without running a fleet."""

from collections import Counter

from v2v.cli.options import Fleet, Settings
from v2v.cli.trace import trace as trace
from v2v.text import printable


def check(fleet: Fleet, settings: Settings = None) -> None:
    """Validate a fleet and its traces, and say what it would run."""
    from v2v.fleet.notes import bulk
    from v2v.fleet.resolve import load

    plan = load(fleet, settings or [])
    senders = Counter(member.scheme for member in plan.senders if member.beacons)
    listeners = Counter(member.policy for member in plan.listeners)
    lines = [f"{fleet} is valid: {plan.fleet.duration_s:g} s on a {plan.fleet.link.kind} link."]
    for title, counts in (("Transmitting", senders), ("Listening", listeners)):
        if counts:
            lines.append(
                f"{title}: {', '.join(f'{n:,} with {name}' for name, n in counts.items())}."
            )
    if passing := sum(m.enters_s > 0 or m.leaves_s < plan.fleet.duration_s for m in plan.members):
        start = sum(member.enters_s == 0 for member in plan.members)
        lines.append(f"{start:,} are there at the start, and {passing:,} enter or leave.")
    lines += [f"Note: {note}" for note in (*plan.notes, *bulk(plan))]
    print(printable("\n".join(lines)))
