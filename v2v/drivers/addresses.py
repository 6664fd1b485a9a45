"""Where each process of a live run listens, and where its frames go."""

from collections.abc import Sequence
from typing import Any

from v2v import udp
from v2v.drivers import attackers
from v2v.drivers.request import Request
from v2v.fleet.plan import Member, Plan

# Where parts that are started one by one find each other, unless the fleet says otherwise.
_RADIO = "127.0.0.1:52001"
_LOCAL = "127.0.0.1:52002"

REMOTE = "remote process {}"


class Addresses:
    def __init__(self, plan: Plan, request: Request, here: Sequence[Member], radio: bool) -> None:
        """`here` are this command's vehicles, and `radio` says whether it runs one."""
        link = self._link = plan.fleet.link
        self._whole = request.whole
        # A command whose frames stay within it takes free ports, so that two can share a host.
        closed = request.whole or bool(radio and link.kind == "usrp" and here)
        self.radio = udp.split_address(link.radio_address or (":0" if closed else _RADIO))
        host, port = udp.split_address(link.local_address or (":0" if closed else _LOCAL))
        self.locals = {
            member.name: (host, port and port + index)
            for index, member in enumerate(plan.listeners)
            if not closed or member in here
        }
        self.ears = attackers.ears(plan, here, (host, port), closed)
        # Other commands cannot know how many processes the remote vehicles have, so if those take
        # part in a service they have one, at the port after the attackers'.
        self.served: dict[str, udp.Address] = {}
        self.one_remote = not closed and any(m.services and not m.listens for m in plan.members)
        if self.one_remote and host.startswith("127.") and port:
            taken = len(plan.listeners) + sum(member.overhears for member in plan.members)
            self.served[REMOTE.format(1)] = host, port + taken

    def bound(self, role: str, name: str, address: udp.Address) -> None:
        """A process of vehicles says which port it got."""
        {"local": self.locals, "remote": self.served}.get(role, self.ears)[name] = address

    def from_radio(self) -> list[udp.Address]:
        return [*self.locals.values(), *self.ears.values(), *self.served.values()]

    def from_vehicles(self, overheard: bool) -> list[udp.Address]:
        link = self._link
        onward = [self.radio] if link.has_radio else list(self.locals.values())
        # One host's radio cannot hear itself, so others there get its vehicles' frames direct.
        if not link.has_radio or (link.kind == "usrp" and not self._whole):
            onward += self.served.values()
        if overheard and not (link.has_radio and self._whole):
            onward += self.ears.values()
        return onward

    def facts(self) -> dict[str, Any]:
        facts: dict[str, Any] = {
            "locals": {name: udp.join_address(address) for name, address in self.locals.items()}
        }
        if self._link.has_radio:
            facts["radio"] = udp.join_address(self.radio)
        return facts
