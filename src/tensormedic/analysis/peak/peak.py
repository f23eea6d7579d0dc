"""A peak, its parts, and a way to lower it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from tensormedic.analysis.finding import Location, Memory
from tensormedic.analysis.patch import Patches
from tensormedic.analysis.source.files import Sources
from tensormedic.analysis.source.values import Values
from tensormedic.recording.model import Buffer, Inventory, Place, ProbeData, Variable

Kind = Literal[
    "variable", "temporaries", "copy", "weights", "gradients", "optimizer", "activations",
    "predictions", "dataset-buffer", "line", "workers", "shared-memory", "framework", "rest",
]  # fmt: skip


@dataclass(frozen=True)
class Origin:
    """A statement that made memory. If it was not seen to, the source says that it can."""

    place: Place
    is_seen: bool


@dataclass(frozen=True)
class Part:
    name: str
    kind: Kind
    bytes: int
    origins: tuple[Origin, ...] = ()  # the latest first
    variable: Variable | None = None
    buffer: Buffer | None = None
    doing: str = ""


@dataclass(frozen=True)
class Peak:
    memory: Memory
    name: str  # "RAM", or "GPU 0"
    bytes: int
    time: float
    age_s: float
    ceiling_bytes: int | None
    at: Origin | None
    parts: list[Part]  # the largest first; they add up to `bytes`
    sources: Sources
    probe: ProbeData = field(default_factory=ProbeData)
    inventory: Inventory | None = None
    pool: int | None = None
    has_run_out: bool = False

    @cached_property
    def program(self) -> Values:
        return Values(self.sources)

    def of_kind(self, *kinds: Kind) -> list[Part]:
        return [each for each in self.parts if each.kind in kinds]

    def bytes_of(self, *kinds: Kind) -> int:
        return sum(each.bytes for each in self.of_kind(*kinds))

    def location(self, origin: Origin) -> Location:
        return self.sources.location(origin.place, "measured" if origin.is_seen else "inferred")

    def site(self, name: str | None) -> Origin | None:
        """Returns the user's line at which the probe saw something being made."""
        stack = self.probe.sites.get(name or "", ())
        return Origin(stack[0], True) if stack else None


@dataclass(frozen=True)
class Remedy:
    """One change to the user's code. `cause` says what is wrong, and `fix` what to write."""

    name: str
    origin: Origin
    cause: str
    fix: str
    saved_bytes: int
    holder: str | None = None
    is_general: bool = False  # it would help any job, so a fault that is named comes first
    patches: Callable[[], Patches] = list  # written only for the remedy that is chosen
