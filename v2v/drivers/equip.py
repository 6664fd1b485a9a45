"""Keys for the vehicles that run on this host."""

import contextlib
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from v2v import adversary, registry, scenario
from v2v.drivers import run_keys
from v2v.drivers.watch import Watch
from v2v.errors import InputError
from v2v.fleet import groups
from v2v.fleet.groups import Announcement
from v2v.fleet.plan import Member, Plan, Revocation
from v2v.model import SECOND, Authority, Files
from v2v.pki import pem
from v2v.pki.authority import SECRET_KEY
from v2v.pki.store import INDEX, Store

_AGAIN = "Run `v2v keys export` again, with the fleet and options of this run."

Equipment = tuple[dict[str, Files], list[scenario.Kit]]
"""What receivers trust, by scheme, and each vehicle's kit."""


def equip(
    plan: Plan,
    members: Sequence[Member],
    keys: Path | None,
    now_ns: int,
    watch: Watch,
    keep: bool = False,
) -> Equipment:
    """Without a key store, the PKI is made for this run alone. `keep` saves its group keys."""
    adversary.recorded_until_ns(members)
    store = Store(keys) if keys else None
    if store and store.is_simulated:
        raise InputError(
            f"{keys} holds a simulation's keys, which anyone can work out from its fleet. "
            "Make real ones with `v2v keys create`."
        )
    watch.status("Reading keys" if store and store.is_extract else "Making keys")
    needed = (
        plan.schemes if any(m.hears or m.services for m in members) else [m.scheme for m in members]
    )
    needed += [revocation.scheme for revocation in plan.revocations]
    if store and not store.is_extract and (new := sorted(set(needed) - set(store.schemes()))):
        watch.announce(
            f"New roots for {', '.join(new)} in {keys}. Other hosts do not trust them yet"
        )
    authorities = {
        scheme.name: store.authority(scheme, now_ns) if store else scheme.found(now_ns)
        for scheme in map(registry.scheme, dict.fromkeys(needed))
    }
    for revocation in plan.revocations:
        _sign_list(revocation, authorities, now_ns, keys)
    announcements = _announce(plan, authorities, keys)
    if (store and not store.is_extract) or (keep and not store):
        _register(plan, authorities, store, watch)
    until_ns = now_ns + round(plan.fleet.duration_s * SECOND)
    kits = []
    for member in members:
        if watch.interrupted:
            raise KeyboardInterrupt
        own = listening = None
        if store and member.transmits:
            own = store.credentials(scenario.enrolment_for(plan.fleet, member), member.scheme)
        if own and member.key and own.get(SECRET_KEY) != pem.read_secret_key(member.key):
            raise InputError(f"{keys} certifies another key for {member.name}. {_AGAIN}")
        if store and store.is_extract:
            names = scenario.listens_with_keys(member, authorities)
            listening = {name: store.listening(member.name, name) for name in names}
            if member.transmits or listening:
                store.check_dates(now_ns, until_ns)
        with _intact(keys, member.name):
            kit = scenario.equip(plan, member, authorities, now_ns, own, listening, announcements)
            kits.append(_tried(kit, now_ns) if keys else kit)
    return {name: authority.trust for name, authority in authorities.items()}, kits


def check_export(plan: Plan, members: Sequence[Member], keys: Path | None) -> None:
    """Refuse the wrong host's keys at once, before any wait for a shared clock."""
    if keys and (keys / INDEX).is_file():
        store = Store(keys)
        for member in filter(lambda member: member.transmits, members):
            store.credentials(scenario.enrolment_for(plan.fleet, member), member.scheme)


def _sign_list(
    revocation: Revocation, authorities: dict[str, Authority], now_ns: int, keys: Path | None
) -> None:
    """It joins the roots, so that exports and run folders carry it, and waits for its time."""
    (trust, secrets), name = authorities[revocation.scheme], scenario.list_name(revocation)
    if name in trust:
        return
    if not secrets:
        raise InputError(f"{keys} has no list that revokes {revocation.names[-1]}. {_AGAIN}")
    signed = registry.scheme(revocation.scheme).revoke(secrets, revocation.names, now_ns)
    authorities[revocation.scheme] = Authority({**trust, name: signed or b""}, secrets)


def _announce(
    plan: Plan, authorities: dict[str, Authority], keys: Path | None
) -> list[Announcement]:
    """Key updates and lists of drivers join the roots too. Only its addressee can read a root."""
    orders = {one: o for one, o in groups.orders(plan).items() if one.scheme in authorities}
    for one, order in orders.items():
        (trust, secrets), scheme = authorities[one.scheme], registry.updating_scheme(one.scheme)
        if scheme and one.file not in trust:
            if not secrets:
                what = "key update" if one.is_update else "list of revoked drivers"
                raise InputError(f"{keys} has no {what} for this fleet at {one.at_s:g} s. {_AGAIN}")
            with _intact(keys, "the CA"):
                signed = scheme.announce(secrets, order)
            authorities[one.scheme] = Authority({**trust, one.file: signed}, secrets)
    return list(orders)


def _register(
    plan: Plan, authorities: Mapping[str, Authority], store: Store | None, watch: Watch
) -> None:
    """Tracing needs to know who was enrolled. It and replay need the keys of a single run too."""
    for name in filter(registry.group_scheme, authorities):
        enrolled = [scenario.enrolment_for(plan.fleet, m) for m in plan.senders if m.scheme == name]
        try:
            (store or run_keys.keep(name, authorities[name])).register(name, enrolled)
        except InputError:
            lost = "traced" if store else "traced or replayed"
            where = store.path if store else run_keys.home()
            watch.announce(f"{where} cannot be written, so {name} messages cannot be {lost} later")


def equip_listeners(
    plan: Plan,
    members: Sequence[Member],
    trust: Mapping[str, Files],
    origin: Path,
    now_ns: int,
    stores: Mapping[str, Store],
    listened: Sequence[str],
) -> Equipment:
    """For vehicles that send nothing, from roots that were read at `origin`.

    `stores` has the group keys, by scheme. `listened` names those whom the recorded key updates
    are known to address, and a vehicle of another name borrows the first one's device.
    """
    authorities = {name: Authority(trust[name], {}) for name in registry.known(trust)}
    for name, store in stores.items():
        secrets = store.authority(registry.scheme(name), 0).secrets
        if secrets and (scheme := registry.updating_scheme(name)):
            with _intact(store.path, "the CA"):
                secrets = scheme.as_of(secrets, trust[name])
        authorities[name] = Authority(trust[name], secrets)
    handed = {one.scheme for one in groups.orders(plan) if not one.aired} & set(stores)
    told = {name: authorities[name] for name in handed}
    announcements = _announce(plan, told, origin)
    authorities |= told

    def device(vehicle: str, name: str) -> Files:
        store = stores[name]
        known = (
            list(store.holders(name)) if store.is_extract else [] if name in handed else listened
        )
        vehicle = vehicle if vehicle in known or not known else known[0]
        if store.is_extract:
            return store.listening(vehicle, name)
        with _intact(store.path, "the CA"):
            terms = scenario.listener_enrolment(vehicle)
            return registry.scheme(name).enrol(authorities[name].secrets, now_ns, terms)

    kits = []
    for member in members:
        listening = {name: device(member.name, name) for name in stores}
        with _intact(origin, member.name):
            kit = scenario.equip(plan, member, authorities, now_ns, None, listening, announcements)
            kits.append(_tried(kit, now_ns))
    return {name: authority.trust for name, authority in authorities.items()}, kits


def _tried(kit: scenario.Kit, now_ns: int) -> scenario.Kit:
    """Stored files may be damaged, which only using them shows."""
    scenario.build_station(kit, now_ns, time.perf_counter_ns)
    return kit


@contextlib.contextmanager
def _intact(origin: Path | None, holder: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, ValueError):
        if origin is None:
            raise
        raise InputError(
            f"{origin}: {holder} lacks a key or a certificate, or one is damaged. "
            "Copy the folder again, or remake it with `v2v keys export`."
        ) from None
