"""A port that another program holds."""

import socket
from collections.abc import Iterator

from v2v import udp
from v2v.soak import small
from v2v.soak.command import Command
from v2v.soak.terms import Check, Terms

# The command, and the key under `link` whose port is taken.
CASES = {
    "run-local": ("run", "local_address"),
    "run-radio": ("run", "radio_address"),
    "local": ("local", "local_address"),
    "radio": ("radio", "radio_address"),
}


def in_use(case: str, terms: Terms) -> Iterator[Check]:
    verb, key = CASES[case]
    with socket.socket(type=socket.SOCK_DGRAM) as holder:
        holder.bind(udp.ANY_PORT)
        address = udp.join_address(holder.getsockname())
        link = {"kind": "loopback" if key == "radio_address" else "udp"}
        link |= dict.fromkeys(
            ["radio_address", "local_address"][key == "local_address" :], "127.0.0.1:0"
        )
        fleet = small.save(terms, link=link | {key: address})
        with Command(terms.home, "run", verb, fleet, "--out=run") as command:
            command.note_children_until_it_ends()
            yield command.ends(1, f"cannot listen on {address}", f"link.{key}")
            yield command.leaves_no_orphan()
    left = command.run.exists()
    yield Check("no folder", not left, "one was left" if left else "the same --out can be used")
