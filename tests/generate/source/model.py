"""Types and places, and a rough idea of which places may be used. The compilers have the last word."""

from collections.abc import Iterator
from dataclasses import dataclass, field

SPELLINGS = {"&": "&{}", "&mut": "&mut {}", "tuple": "({})", "dyn": "Box<dyn Sum>"}


@dataclass(frozen=True)
class Type:
    kind: str
    parts: tuple["Type", ...] = ()

    def __str__(self) -> str:
        spelling = SPELLINGS.get(self.kind, self.kind + ("<{}>" if self.parts else ""))
        return spelling.format(", ".join(map(str, self.parts)))

    def contains(self, *kinds: str) -> bool:
        return self.kind in kinds or any(part.contains(*kinds) for part in self.parts)

    @property
    def is_copy(self) -> bool:
        return self.kind in ("i64", "&") or (
            self.kind in ("tuple", "Option") and all(p.is_copy for p in self.parts)
        )


@dataclass(eq=False)
class Variable:
    name: str
    type: Type
    loop_depth: int
    # The paths that may have been moved. An ended view counts as moved whole.
    gone: set[tuple[str, ...]] = field(default_factory=set)
    # The variables that it may view, each with whether exclusively.
    loans: set[tuple["Variable", bool]] = field(default_factory=set)


@dataclass(frozen=True)
class Place:
    root: Variable
    type: Type
    text: str
    path: tuple[str, ...] = ()
    is_owned: bool = True
    is_writable: bool = True

    def children(self) -> Iterator["Place"]:
        kind, parts = self.type.kind, self.type.parts
        for step, part in zip({"tuple": "01", "Pair": "ab"}.get(kind, ""), parts):
            yield Place(
                self.root, part, f"{self.text}.{step}", (*self.path, step), self.is_owned, self.is_writable
            )
        if kind in ("Box", "&", "&mut"):
            is_owned, is_writable = self.is_owned and kind == "Box", self.is_writable and kind != "&"
            yield Place(self.root, parts[0], f"(*{self.text})", (*self.path, "*"), is_owned, is_writable)

    def and_below(self) -> Iterator["Place"]:
        yield self
        for child in self.children():
            yield from child.and_below()

    @property
    def is_whole(self) -> bool:
        return not any(path[: len(self.path)] == self.path[: len(path)] for path in self.root.gone)

    @property
    def has_parent(self) -> bool:
        return not any(
            len(path) < len(self.path) and path == self.path[: len(path)] for path in self.root.gone
        )


class Scope:
    """The variables in scope, oldest first."""

    def __init__(self) -> None:
        self.variables: list[Variable] = []

    def places(self) -> Iterator[Place]:
        for variable in self.variables:
            yield from Place(variable, variable.type, variable.name).and_below()

    def touch(self, root: Variable, is_write: bool) -> None:
        for other in self.variables:
            if other is not root and any(
                viewed is root and (is_write or unique) for viewed, unique in other.loans
            ):
                other.gone.add(())

    def leave(self, size: int) -> None:
        while len(self.variables) > size:
            self.touch(self.variables.pop(), is_write=True)
