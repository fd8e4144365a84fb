"""Types and places, and a rough idea of which places may be used. The compilers have the last word."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace


def dual(tenure: str, rust: str) -> str:
    """Text that the two languages spell differently."""
    return f"‹{tenure}¦{rust}›"


def spelled(text: str, is_rust: bool) -> str:
    return re.sub("‹(.*?)¦(.*?)›", r"\2" if is_rust else r"\1", text)


# `@` is where a Rust signature needs a lifetime.
SPELLINGS = {
    "&": "&@ {}",
    "&mut": "&@ mut {}",
    "tuple": "({})",
    "dyn": "Box<dyn Sum + @>",
    "Job": "Box<dyn Fn() -> i64 + @>",
    "Watch": "Watch<@, {}>",
    "Map": "BTreeMap<i64, {}>",
}
LIFETIME = r" \+ @|@,? "


@dataclass(frozen=True)
class Type:
    kind: str
    parts: tuple["Type", ...] = ()

    def outline(self) -> str:
        spelling = SPELLINGS.get(self.kind, self.kind + ("<{}>" if self.parts else ""))
        return spelling.format(", ".join(part.outline() for part in self.parts))

    def __str__(self) -> str:
        return re.sub(LIFETIME, "", self.outline())

    def in_signature(self) -> str:
        return dual(str(self), self.outline().replace("@", "'a"))

    def and_parts(self) -> Iterator["Type"]:
        yield self
        for part in self.parts:
            yield from part.and_parts()

    def contains(self, *kinds: str) -> bool:
        return self.kind in kinds or any(part.contains(*kinds) for part in self.parts)

    def replacing(self, old: "Type", new: "Type") -> "Type":
        return new if self == old else Type(self.kind, tuple(part.replacing(old, new) for part in self.parts))

    def view(self, is_exclusive: bool) -> "Type":
        return Type("&mut" if is_exclusive else "&", (self,))

    @property
    def may_hold_views(self) -> bool:
        return self.contains("&", "&mut", "dyn", "Job", "Watch", "T")

    @property
    def may_cross_threads(self) -> bool:
        return not self.contains("dyn", "Job", "Rc", "T")

    @property
    def is_copy(self) -> bool:
        return self.kind in ("i64", "&") or (
            self.kind in ("tuple", "Option") and all(part.is_copy for part in self.parts)
        )


Path = tuple[str, ...]


def overlap(a: Path, b: Path) -> bool:
    return a[: len(b)] == b[: len(a)]


@dataclass(eq=False)
class Variable:
    name: str
    type: Type
    loop_depth: int = 0
    # It is a lent or `inout` parameter, or stands for all that a parameter views on entry.
    is_outside: bool = False
    is_writable: bool = True
    # The paths that may have been moved.
    gone: set[Path] = field(default_factory=set)
    has_ended_view: bool = False
    loans: set["Access"] = field(default_factory=set)

    @property
    def place(self) -> "Place":
        text = dual(self.name, f"(*{self.name})") if self.is_outside else self.name
        return Place(self, self.type, text, (), not self.is_outside, self.is_writable)


@dataclass(frozen=True)
class Access:
    """A use of a place, or a view that may point there."""

    root: Variable
    path: Path
    is_exclusive: bool

    def conflicts_with(self, other: "Access") -> bool:
        return (
            self.root is other.root
            and (self.is_exclusive or other.is_exclusive)
            and overlap(self.path, other.path)
        )

    @property
    def needs_root(self) -> bool:
        """Whether the place goes when its function's variable does."""
        return not self.root.is_outside and "&mut" not in self.path


@dataclass(frozen=True)
class Place:
    root: Variable
    type: Type
    text: str
    # A step through a view is spelled as the view's kind.
    path: Path
    is_owned: bool
    is_writable: bool

    def and_below(self) -> Iterator["Place"]:
        yield self
        kind, parts = self.type.kind, self.type.parts
        for step, part in zip({"tuple": "01", "Pair": "ab"}.get(kind, ""), parts):
            yield from replace(self, type=part, text=f"{self.text}.{step}", path=(*self.path, step)).and_below()
        if kind in ("Box", "Rc", "&", "&mut"):
            is_owned, is_writable = self.is_owned and kind == "Box", self.is_writable and kind not in ("&", "Rc")
            target = Place(self.root, parts[0], f"(*{self.text})", (*self.path, kind), is_owned, is_writable)
            yield from target.and_below()

    def access(self, is_exclusive: bool, below: Path = ()) -> Access:
        return Access(self.root, self.path + below, is_exclusive)

    def loans_of_view(self, is_exclusive: bool, below: Path = ()) -> set[Access]:
        return self.root.loans | (set() if "&" in self.path else {self.access(is_exclusive, below)})

    @property
    def is_present(self) -> bool:
        return not any(overlap(path, self.path) for path in self.root.gone)

    @property
    def is_usable(self) -> bool:
        return self.is_present and not self.root.has_ended_view

    @property
    def can_be_assigned(self) -> bool:
        is_around = any(len(path) < len(self.path) and overlap(path, self.path) for path in self.root.gone)
        return self.is_writable and not is_around and not (self.path and self.root.has_ended_view)


class Scope:
    """The variables in scope, oldest first."""

    def __init__(self) -> None:
        self.variables: list[Variable] = []
        self.places: list[Place] = []
        self.touched: set[Access] = set()

    def add(self, variable: Variable) -> None:
        self.variables.append(variable)
        self.places += variable.place.and_below()

    def touch(self, access: Access) -> None:
        self.touched.add(access)
        for other in self.variables:
            if other is not access.root and any(map(access.conflicts_with, other.loans)):
                other.has_ended_view = True

    def leave(self, size: int) -> None:
        leaving, self.variables = self.variables[size:], self.variables[:size]
        self.places = [place for place in self.places if place.root not in leaving]
        for other in self.variables:
            other.has_ended_view |= any(loan.root in leaving and loan.needs_root for loan in other.loans)

    def watched(self) -> set[Access]:
        """What destructors are still going to read."""
        watchers = (it for it in self.variables if it.type.contains("Watch") and () not in it.gone)
        return {loan for watcher in watchers for loan in watcher.loans}

    def outlive(self, loans: Iterable[Access], holder: Variable) -> bool:
        older = [] if holder.is_outside else self.variables[: self.variables.index(holder)]
        return all(not loan.needs_root or loan.root in older for loan in loans)
