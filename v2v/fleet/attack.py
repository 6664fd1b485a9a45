"""The keys under a vehicle's `attack`. docs/attacks.md explains them."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from v2v._native.geometry import APPLICATIONS, DIRECTIONS, ZONES
from v2v.attacks.poses import LEVELS
from v2v.fleet.document import KeyProblem
from v2v.fleet.section import Section, beside, one_of
from v2v.fragment import MAX_CANDIDATES
from v2v.pki.revocation import MAX_PSEUDONYMS
from v2v.text import choose_from

MAX_RATE_HZ = 1_000_000
MAX_CERTIFICATES = 1024
MAX_DELAY_S = 600

_GHOST = {"target": None, "ahead_m": 30.0, "left_m": 0.0, "brake_mps2": 6.0}
# Each kind's keys, with their defaults. None leaves one unset, or to the rest of the fleet.
KINDS: dict[str, dict[str, Any]] = {
    "flood": {
        "rate_hz": 1000.0,
        "threat_share": 1.0,
        "signatures": "valid",
        "certificates": None,
        "implicit": False,
        "target": None,
        "aim": None,
        "spare": None,
    },
    "replay": {"victim": None, "delay_s": None, "file": None},
    "tamper": {"victim": None},
    "spoof": _GHOST,
    "sybil": _GHOST | {"ghosts": 5, "spacing_m": 10.0},
    "fragment-poison": {"victim": None, "copies": MAX_CANDIDATES},
    "insider": {"victim": None},
    # The sizes are F2MD's, but for the square in which a position is drawn. There it is the map.
    "const-pos": {"size_m": 1000.0},
    "const-pos-offset": {"size_m": 70.0},
    "random-pos": {"size_m": 1000.0},
    "random-pos-offset": {"size_m": 70.0},
    "const-speed": {"size_mps": 40.0},
    "const-speed-offset": {"size_mps": 7.0},
    "random-speed": {"size_mps": 40.0},
    "random-speed-offset": {"size_mps": 7.0},
    "eventual-stop": {"probability": 0.05},
}


def _kind(name: str) -> str:
    """F2MD writes ConstPosOffset."""
    spelt = {kind.replace("-", ""): kind for kind in KINDS}.get(re.sub("[-_ ]", "", name).lower())
    if spelt is None:
        raise ValueError(f"`{name[:60]}` is not an attack. {choose_from(name, KINDS)}")
    return spelt


def _pattern(text: str) -> str:
    """Some words of a class, spelt as received.csv spells them."""
    parts = APPLICATIONS, ZONES, DIRECTIONS, LEVELS
    known = {word.lower(): word for part in parts for word in part}
    known |= dict.fromkeys(["bsw", "lcw"], "BSW/LCW")
    words = []
    for word in text.lower().replace("center", "centre").replace(",", " ").split() or [""]:
        if word not in known:
            choices = choose_from(word, [one for part in parts for one in part])
            raise ValueError(f"`{word[:60]}` is no part of a threat's class. {choices}")
        words.append(known[word])
    for part in parts:
        if len(both := sorted(set(words) & set(part))) > 1:
            raise ValueError(f"no class is both {both[0]} and {both[1]}. Give a list of classes.")
    return " ".join(words)


Classes = Annotated[
    tuple[Annotated[str, AfterValidator(_pattern)], ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    Field(max_length=400),
]


class Attack(Section):
    kind: Annotated[str, one_of(lambda: KINDS, _kind)] = Field(
        description="The attack. Each has keys of its own."
    )
    start_s: float = Field(default=0, ge=0, le=1e9, description="When the attack begins.")
    stop_s: float | None = Field(default=None, gt=0, le=1e9, description="When it ends.")
    target: str | None = None
    victim: str | None = None
    rate_hz: float | None = Field(default=None, ge=0, le=MAX_RATE_HZ)
    threat_share: float | None = Field(default=None, ge=0, le=1)
    signatures: Annotated[str, one_of(lambda: ["valid", "forged"])] | None = None
    certificates: int | None = Field(default=None, ge=1, le=MAX_CERTIFICATES)
    implicit: bool | None = None
    aim: Classes | None = None
    spare: Classes | None = None
    delay_s: float | None = Field(default=None, ge=0, le=MAX_DELAY_S)
    file: Annotated[str, AfterValidator(beside(Path.exists))] | None = None
    copies: int | None = Field(default=None, ge=1, le=16)
    ahead_m: float | None = Field(default=None, ge=-1000, le=1000)
    left_m: float | None = Field(default=None, ge=-1000, le=1000)
    brake_mps2: float | None = Field(default=None, ge=0, le=16)
    ghosts: int | None = Field(default=None, ge=1, le=MAX_PSEUDONYMS)
    spacing_m: float | None = Field(default=None, ge=0, le=1000)
    size_m: float | None = Field(default=None, gt=0, le=100_000)
    size_mps: float | None = Field(default=None, gt=0, le=100)
    probability: float | None = Field(default=None, gt=0, le=1)

    @model_validator(mode="before")
    @classmethod
    def _by_name(cls, data: Any) -> Any:
        return {"kind": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _fits_kind(self) -> Self:
        keys = ["kind", "start_s", "stop_s", *KINDS[self.kind]]
        for key in sorted(self.model_fields_set - set(keys)):
            raise KeyProblem((key,), f"{self.kind} has no such key. {choose_from(key, keys[1:])}")
        if self.stop_s is not None and self.stop_s <= self.start_s:
            raise KeyProblem(("stop_s",), "that is not after `start_s`. Raise it.")
        if self.rate_hz and self.rate_hz < 0.001:
            raise KeyProblem(("rate_hz",), "that is under 0.001. Raise it, or give 0 for no flood.")
        for key in ("victim", "delay_s") if self.file else ():
            if getattr(self, key) is not None:
                advice = "It is sent whole, from `start_s`. Remove one."
                raise KeyProblem((key,), f"that does not apply to a `file`. {advice}")
        return self

    @property
    def overhears(self) -> bool:
        return "victim" in KINDS[self.kind] and not self.file

    @property
    def lie_size(self) -> float | None:
        """None unless it is one of F2MD's lies."""
        return self.size_m or self.size_mps or self.probability

    def with_defaults(self) -> Self:
        unset = {key: one for key, one in KINDS[self.kind].items() if getattr(self, key) is None}
        return self.model_copy(update=unset)
