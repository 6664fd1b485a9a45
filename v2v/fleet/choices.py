"""What listed vehicles and `traffic` both choose: scheme, policy, processor and broadcasts."""

from typing import Annotated, Any

from pydantic import Field, model_validator

from v2v import bundled, registry
from v2v.fleet.link import MAX_MTU
from v2v.fleet.section import Section, name_or_file, one_of
from v2v.wire import roadside

MEASURED = "measured"


def _schemes() -> list[str]:
    return [*registry.scheme_names(), *registry.liboqs_names()]


SchemeName = Annotated[str, one_of(_schemes, registry.choose)]
PolicyName = Annotated[str, one_of(registry.policy_names)]
Cpu = Annotated[str, name_or_file(lambda: [MEASURED, *bundled.cpu_tables()], "cost table")]


class Broadcast(Section):
    kind: Annotated[str, one_of(lambda: roadside.KINDS["us"])] = Field(description="The message.")
    rate_hz: float | None = Field(default=None, ge=0.001, le=100, description="Messages a second.")
    bytes: int | None = Field(
        default=None, ge=roadside.MIN_BYTES, le=MAX_MTU, description="Sends filler of this size."
    )

    @model_validator(mode="before")
    @classmethod
    def _by_name(cls, data: Any) -> Any:
        return {"kind": data} if isinstance(data, str) else data


Broadcasts = Annotated[tuple[Broadcast, ...], Field(max_length=32)]
