"""What a fleet cannot do through V2Verifier's flowgraphs."""

from v2v.fleet.document import Document
from v2v.fleet.plan import Plan

_REWRITTEN = "V2Verifier's flowgraph gives every frame the same MAC addresses"
_OTHER_LINK = "Use `link.kind: usrp` or `loopback`"


def check(plan: Plan, flood: bool, document: Document) -> None:
    fleet = plan.fleet
    if not (terms := fleet.link.v2verifier) or not fleet.link.carries_payloads:
        return
    for key in ("queries", "group_leader"):
        if getattr(fleet, key):
            problem = f"{_REWRITTEN}, and these exchanges need their own. {_OTHER_LINK}."
            raise document.error((key,), problem)
    for index, vehicle in enumerate(fleet.vehicles):
        if vehicle.attack and vehicle.attack.overhears:
            problem = f"{_REWRITTEN}, so the log could not tell a copy from its original"
            advice = f"{_OTHER_LINK}, or replay an earlier run with `kind: replay` and a `file`."
            raise document.error(("vehicles", index, "attack"), f"{problem}. {advice}")
    attacker = next((member.group for member in plan.members if member.assault), None)
    if (attacker or flood) and not terms.test and terms.setup == "open":
        who = f"{attacker} is an attacker" if attacker else f"{len(plan.senders):,} senders flood"
        raise document.error(
            ("link", "v2verifier", "setup"),
            f"{who}, which must not reach the open air. If the radios are cabled or shielded, "
            "say so here. Or add --test.",
        )
