"""Writes expressions. Whatever finds no place that suits it raises LookupError."""

import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from forms import CONSTRUCTORS
from model import Access, Place, Scope, Type, Variable

# How often a choice ignores the model.
RECKLESSNESS = 0.001


@dataclass
class Program:
    """What the functions of one seed share."""

    name: str
    random: random.Random
    is_rust_too: bool
    lines: list[str] = field(default_factory=list)
    features: Counter[str] = field(default_factory=Counter)
    count: int = 0


class Values:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.choice = program.random.choice
        self.features = program.features
        self.scope = Scope()
        self.loop_depth = 0
        # What the loops and threads around here are using.
        self.in_use: set[Access] = set()
        # That and what the current statement uses; and what its value may view.
        self.busy: set[Access] = set()
        self.loans: set[Access] = set()

    def chance(self, odds: float) -> bool:
        return self.program.random.random() < odds

    def number(self) -> int:
        self.program.count += 1
        return self.program.count

    def coin(self) -> str:
        return f"coin({self.number()})"

    def start_statement(self) -> None:
        self.busy, self.loans = self.in_use | self.scope.watched(), set()

    def type(self, depth: int = 2) -> Type:
        if self.scope.places and self.chance(0.45):
            known = self.choice(self.scope.places).type
            wrap = self.choice(["", "", "", "&", "&", "&mut", "&mut", "Watch"])
            return Type(wrap, (known,)) if wrap else known
        if depth == 0 or self.chance(0.2):
            return Type(self.choice(["i64", "i64", "String", "String", "Noisy", "Noisy", "Noisy", "dyn", "Job"]))
        kind = self.choice([*CONSTRUCTORS, "Vec", "Pair"])
        made = Type(kind, tuple(self.type(depth - 1) for _ in range(1 + (kind in ("tuple", "Pair", "Either")))))
        # The reference says which views a share may hold.
        is_legal = {
            "Rc": not made.contains("&mut", "dyn", "T"),
            "Locked": not (self.program.is_rust_too or made.may_hold_views or made.contains("Rc")),
        }.get(kind, True)
        return made if is_legal else self.type(depth)

    def pick(self, is_write: bool, fits: Callable[[Place], bool], is_assigned: bool = False) -> Place:
        def uses(place: Place) -> set[Access]:
            return place.root.loans | {place.access(is_write)}

        def is_free(place: Place) -> bool:
            return not any(use.conflicts_with(other) for use in uses(place) for other in self.busy)

        places = list(filter(fits, self.scope.places))
        self.program.random.shuffle(places)
        is_reckless = self.chance(RECKLESSNESS)
        for place in places:
            if is_reckless or ((is_assigned or place.is_usable) and is_free(place)):
                self.busy |= uses(place)
                return place
        raise LookupError

    def can_take(self, place: Place) -> bool:
        return place.type.is_copy or (place.is_owned and place.root.loop_depth == self.loop_depth)

    def take(self, place: Place) -> str:
        self.scope.touch(place.access(not place.type.is_copy))
        if not place.type.is_copy:
            self.features["partial moves" if place.path else "moves"] += 1
            place.root.gone.add(place.path)
        if place.type.may_hold_views:
            self.loans |= place.root.loans
        return place.text

    def view(self, place: Place, is_exclusive: bool) -> str:
        self.scope.touch(place.access(is_exclusive))
        self.loans |= place.loans_of_view(is_exclusive)
        return f"&mut {place.text}" if is_exclusive else f"&{place.text}"

    def value(self, wanted: Type, depth: int = 2) -> str:
        if self.chance(0.5) or wanted.kind == "T":
            try:
                return self.take(self.pick(not wanted.is_copy, lambda p: p.type == wanted and self.can_take(p)))
            except LookupError:
                pass
        if depth == 0 or self.chance(0.7):
            return self.fresh(wanted, max(depth - 1, 0))
        forms = ["pass({0})", "relay(2, {0})", "either({2}, {0}, {1})", "(if {2} {{ {0} }} else {{ {1} }})"]
        if not self.program.is_rust_too and wanted.may_cross_threads and self.chance(0.2):
            forms = ["across({0})"]
        form = self.choice(forms)
        self.features.update(["recursion"] * ("relay" in form) + ["threads"] * ("across" in form))
        first = self.value(wanted, depth - 1)
        return form.format(first, self.value(wanted, depth - 1) if "{1}" in form else "", self.coin())

    def fresh(self, wanted: Type, depth: int) -> str:
        kind = wanted.kind
        if kind in ("&", "&mut"):
            return self.fresh_view(wanted.parts[0], kind == "&mut")
        if kind == "Watch":
            self.features["destructors that use views"] += 1
            return f"watch({self.fresh_view(wanted.parts[0], False)})"
        if kind in ("dyn", "Job"):
            return self.fresh_dyn(depth) if kind == "dyn" else self.fresh_job()
        if not wanted.parts:
            return {"i64": "{}i64", "String": "text({})", "Noisy": "noisy({})"}[kind].format(self.number())
        if kind in ("Rc", "Locked"):
            self.features["shares"] += 1
        elif wanted.contains("&", "&mut"):
            is_collection = kind in ("Vec", "Map", "List")
            self.features["views in collections" if is_collection else "views in structs and enums"] += 1
        form = self.choice(CONSTRUCTORS[kind])
        parts = [self.value(wanted.parts[i], depth) if f"{{{-i}}}" in form else "" for i in (0, -1)]
        return form.format(*parts, types=", ".join(map(str, wanted.parts)))

    def fresh_view(self, target: Type, is_exclusive: bool) -> str:
        self.features["views"] += 1
        place = self.pick(is_exclusive, lambda p: p.type == target and p.is_writable >= is_exclusive)
        return self.view(place, is_exclusive)

    def fresh_dyn(self, depth: int) -> str:
        self.features["dyn"] += 1
        inner = self.type(1)
        if inner.contains("dyn", "Watch", "T") or (inner.may_hold_views and self.chance(0.6)):
            inner = Type("Noisy")
        return f"erase::<{inner}>({self.value(inner, depth)})"

    def fresh_job(self) -> str:
        self.features["dyn"] += 1
        if self.chance(0.4):
            return f"job({{ let kept = noisy({self.number()}); move || digest(&kept) }})"
        seen = self.view(self.pick(False, lambda _: True), False)
        return f"job({{ let seen = {seen}; move || digest(seen) }})"

    def declare(self, wanted: Type) -> str:
        variable = Variable(f"v{self.number()}", wanted, self.loop_depth)
        if wanted.may_hold_views:
            variable.loans = set(self.loans)
        self.scope.add(variable)
        return variable.name

    def store(self, place: Place, loans: set[Access]) -> None:
        if not place.type.may_hold_views:
            return
        viewed = {loan.root for loan in place.root.loans if loan.is_exclusive and "&mut" in place.path}
        for holder in {place.root} | viewed:
            holder.loans |= loans

    def value_for(self, place: Place, wanted: Type) -> str:
        value = self.value(wanted)
        if not self.scope.outlive(self.loans, place.root) and not self.chance(0.03):
            raise LookupError
        self.store(place, self.loans)
        return value
