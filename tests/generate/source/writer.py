"""Writes one function, in text that means the same in Tenure and in Rust unless it is told otherwise."""

import random
from collections import Counter
from collections.abc import Callable

from model import Place, Scope, Type, Variable

# How often a choice ignores the model, to probe the edge of what is accepted.
RECKLESSNESS = 0.002
DEEPEST = 3


class Writer:
    def __init__(self, seed: int, is_rust_too: bool) -> None:
        self.random = random.Random(seed)
        self.is_rust_too = is_rust_too
        self.scope = Scope()
        self.lines: list[str] = []
        self.features: Counter[str] = Counter()
        self.count = 0
        self.depth = 0
        self.loop_depth = 0
        # A closure or a pool lies between here and the innermost loop.
        self.is_enclosed = False
        self.closure_depth = 0
        # What the loops around here run over.
        self.iterated: list[Variable] = []
        # What the current statement has used, and what its value may view.
        self.used: set[Variable] = set()
        self.loans: set[tuple[Variable, bool]] = set()

    def function(self, name: str) -> list[str]:
        if not self.is_rust_too and self.chance(0.2):
            self.features["last-use drops"] += 1
            self.lines.append("#[nll_drop]")
        self.lines.append(f"fn {name}() {{")
        self.depth = 1
        self.put("let mut turn: i64 = 0;")
        while len(self.lines) < 50:
            self.statement()
        return [*self.lines, "}"]

    def chance(self, odds: float) -> bool:
        return self.random.random() < odds

    def number(self) -> int:
        self.count += 1
        return self.count

    def put(self, line: str) -> None:
        self.lines.append("    " * self.depth + line)

    def type(self, depth: int = 2) -> Type:
        if self.scope.variables and self.chance(0.45):
            known = self.random.choice(list(self.scope.places())).type
            wrap = self.random.choice(["", "", "&", "&mut"])
            return Type(wrap, (known,)) if wrap else known
        if depth == 0 or self.chance(0.25):
            return Type(self.random.choice(["i64", "String", "Noisy", "Noisy", "dyn"]))
        kind = self.random.choice(["Box", "Vec", "Option", "tuple", "Pair", "Either"])
        return Type(
            kind, tuple(self.type(depth - 1) for _ in range(1 if kind in ("Box", "Vec", "Option") else 2))
        )

    def pick(
        self, fits: Callable[[Place], bool], is_usable: Callable[[Place], bool] = lambda p: p.is_whole
    ) -> Place | None:
        places = list(filter(fits, self.scope.places()))
        if not self.chance(RECKLESSNESS):
            places = [place for place in places if is_usable(place) and self.is_free(place)]
        if not places:
            return None
        place = self.random.choice(places)
        self.used.add(place.root)
        return place

    def is_free(self, place: Place) -> bool:
        related = {*self.used, *self.iterated}
        related |= {viewed for variable in related for viewed, _ in variable.loans}
        return place.root not in related and all(viewed not in related for viewed, _ in place.root.loans)

    def can_take(self, place: Place) -> bool:
        return place.type.is_copy or (place.is_owned and place.root.loop_depth == self.loop_depth)

    def take(self, place: Place) -> str:
        self.scope.touch(place.root, not place.type.is_copy)
        if not place.type.is_copy:
            self.features["partial moves" if place.path else "moves"] += 1
            place.root.gone.add(place.path)
        if place.type.contains("&", "&mut", "dyn"):
            self.loans |= place.root.loans
        return place.text

    def view(self, place: Place, is_exclusive: bool) -> str:
        self.scope.touch(place.root, is_exclusive)
        self.loans |= place.root.loans | {(place.root, is_exclusive)}
        return f"&mut {place.text}" if is_exclusive else f"&{place.text}"

    def value(self, wanted: Type, depth: int = 2) -> str:
        """Raises LookupError if there is nothing to view."""
        if self.chance(0.5) and (
            place := self.pick(lambda p: p.type == wanted, lambda p: p.is_whole and self.can_take(p))
        ):
            return self.take(place)
        if depth == 0 or self.chance(0.7):
            return self.fresh(wanted, max(depth - 1, 0))
        form = self.random.choice(
            ["pass({0})", "relay(2, {0})", "either({2}, {0}, {1})", "(if {2} {{ {0} }} else {{ {1} }})"]
        )
        self.features["recursion" if "relay" in form else "values through calls and branches"] += 1
        return form.format(
            self.value(wanted, depth - 1), self.value(wanted, depth - 1) if "{1}" in form else "", self.coin()
        )

    def coin(self) -> str:
        return f"coin({self.number()})"

    def fresh(self, wanted: Type, depth: int) -> str:
        kind = wanted.kind
        if kind in ("&", "&mut"):
            return self.fresh_view(wanted.parts[0], kind == "&mut")
        if kind == "dyn":
            self.features["dyn"] += 1
            inner = self.type(1)
            if inner.contains("dyn") or (inner.contains("&", "&mut") and self.chance(0.8)):
                inner = Type("Noisy")
            return f"erase::<{inner}>({self.value(inner, depth)})"
        if not wanted.parts:
            return {"i64": "{}i64", "String": "text({})", "Noisy": "noisy({})"}[kind].format(self.number())
        if wanted.contains("&", "&mut"):
            self.features["views in collections" if kind == "Vec" else "views in structs and enums"] += 1
        forms = {
            "Box": ["Box::new({0})"],
            "Vec": ["Vec::<{types}>::new()", "Vec::from([{0}])", "Vec::from([{0}, {1}])"],
            "Option": ["None::<{types}>", "Some({0})", "Some({0})"],
            "tuple": ["({0}, {1})"],
            "Pair": ["Pair {{ a: {0}, b: {1} }}"],
            "Either": [
                "Either::<{types}>::Left({0})",
                "Either::<{types}>::Right({1})",
                "Either::<{types}>::Neither",
            ],
        }
        form = self.random.choice(forms[kind])
        parts = [self.value(wanted.parts[i], depth) if f"{{{-i}}}" in form else "" for i in (0, -1)]
        return form.format(*parts, types=", ".join(map(str, wanted.parts)))

    def fresh_view(self, target: Type, is_exclusive: bool) -> str:
        def is_pair(place: Place) -> bool:
            return place.type.kind == "Pair" and place.type.parts[is_exclusive] == target

        place = self.pick(
            lambda p: p.type == target or is_pair(p), lambda p: p.is_whole and p.is_writable >= is_exclusive
        )
        if place is None:
            raise LookupError(target)
        view = self.view(place, is_exclusive)
        self.features["views" if place.type == target else "views from calls"] += 1
        return view if place.type == target else f"{'second' if is_exclusive else 'first'}({view})"

    def declare(self, wanted: Type) -> str:
        variable = Variable(f"v{self.number()}", wanted, self.loop_depth)
        if wanted.contains("&", "&mut", "dyn"):
            variable.loans = set(self.loans)
        self.scope.variables.append(variable)
        return f"mut {variable.name}"

    def need(
        self, fits: Callable[[Place], bool], is_usable: Callable[[Place], bool] = lambda p: p.is_whole
    ) -> Place:
        place = self.pick(fits, is_usable)
        if place is None:
            raise LookupError
        return place

    def changed(self, *kinds: str) -> Place:
        place = self.need(lambda p: not kinds or p.type.kind in kinds, lambda p: p.is_whole and p.is_writable)
        self.scope.touch(place.root, is_write=True)
        return place

    def stored_in(self, place: Place, wanted: Type) -> str:
        value = self.value(wanted)
        age = self.scope.variables.index
        if any(
            viewed not in self.scope.variables or age(viewed) > age(place.root) for viewed, _ in self.loans
        ) and not self.chance(0.1):
            raise LookupError
        for holder in [place.root, *(viewed for viewed, unique in place.root.loans if unique)]:
            holder.loans |= self.loans
        return value

    def block(
        self, head: Callable[[], str], tail: str = "}", is_loop: bool = False, encloses: bool = False
    ) -> None:
        size, outer = len(self.scope.variables), (self.loop_depth, self.is_enclosed)
        gone = [(variable, set(variable.gone)) for variable in self.scope.variables]
        self.loop_depth += is_loop
        self.is_enclosed = encloses or (self.is_enclosed and not is_loop)
        self.put(head())
        self.depth += 1
        for _ in range(self.random.randint(1, 4)):
            self.statement()
        self.depth -= 1
        self.put(tail)
        self.loop_depth, self.is_enclosed = outer
        self.scope.leave(size)
        for variable, paths in gone:
            variable.gone |= paths

    def statement(self) -> None:
        kinds = (
            [self.let] * 5
            + [self.show] * 3
            + [self.assign, self.eat, self.change] * 2
            + [self.destructure, self.jump]
        )
        if self.depth < DEEPEST:
            kinds += [self.branch, self.loop, self.match, self.match, self.iterate, self.closure]
            kinds += [] if self.is_rust_too else [self.defer, self.pool, self.thread]
        while True:
            self.used, self.loans = set(), set()
            try:
                return self.random.choice(kinds)()
            except LookupError:
                continue

    def let(self) -> None:
        wanted = self.type()
        value = self.value(wanted)
        self.put(f"let {self.declare(wanted)}: {wanted} = {value};")

    def show(self) -> None:
        self.put(f"show({self.view(self.need(lambda _: True), False)});")

    def eat(self) -> None:
        self.put(f"eat({self.take(self.need(lambda _: True, lambda p: p.is_whole and self.can_take(p)))});")

    def assign(self) -> None:
        place = self.need(
            lambda _: True, lambda p: p.is_writable and (p.is_whole if self.closure_depth else p.has_parent)
        )
        self.put(f"{place.text} = {self.stored_in(place, place.type)};")
        self.scope.touch(place.root, is_write=True)
        place.root.gone = {path for path in place.root.gone if path[: len(place.path)] != place.path}

    def change(self) -> None:
        place = self.changed()
        forms = {
            "i64": ["{0} += 1;"],
            "String": ["{0}.push('x');"],
            "Vec": [
                "{0}.push({part});",
                "eat({0}.pop());",
                "{0}.truncate(1);",
                "if {0}.len() > 0 {{ {0}[0] = {part}; }}",
            ],
            "Option": ["eat({0}.take());"],
        }.get(place.type.kind, [])
        form = self.random.choice(
            [*forms, "put(&mut {0}, {whole});", "eat(std::mem::replace(&mut {0}, {whole}));"]
        )
        part = self.stored_in(place, place.type.parts[0]) if "{part}" in form else ""
        self.put(
            form.format(
                place.text, part=part, whole=self.stored_in(place, place.type) if "{whole}" in form else ""
            )
        )

    def subject(self, *kinds: str) -> tuple[str, list[Type]]:
        """A place to take apart, by value or through a view, and the types of what that binds."""
        place = self.need(lambda p: p.type.kind in kinds)
        if self.can_take(place) and self.chance(0.5):
            return self.take(place), list(place.type.parts)
        is_exclusive = place.is_writable and self.chance(0.5)
        return self.view(place, is_exclusive), [
            Type("&mut" if is_exclusive else "&", (part,)) for part in place.type.parts
        ]

    def bind(self, wanted: Type) -> str:
        """Rust has no `mut` on a binding that a view makes, so the name is bound again."""
        return self.declare(wanted).removeprefix("mut ")

    def destructure(self) -> None:
        subject, parts = self.subject("tuple")
        names = ["_" if self.chance(0.3) else self.bind(part) for part in parts]
        self.put(
            f"let ({', '.join(names)}) = {subject};"
            + "".join(f" let mut {n} = {n};" for n in names if n != "_")
        )

    def bound_block(self, pattern: str, wanted: Type, is_loop: bool = False) -> None:
        def head() -> str:
            name = self.bind(wanted)
            return f"{pattern.replace('$', name)} {{ let mut {name} = {name};"

        self.block(head, is_loop=is_loop)

    def match(self) -> None:
        subject, parts = self.subject("Option", "Either")
        self.features["patterns"] += 1
        if len(parts) == 1:
            return self.bound_block(f"if let Some($) = {subject}", parts[0])
        loans = self.loans
        self.put(f"match {subject} {{")
        self.bound_block(
            "Either::Left($)" + (f" if {self.coin()} =>" if self.chance(0.3) else " =>"), parts[0]
        )
        self.loans = loans
        self.bound_block("Either::Right($) =>", parts[1])
        self.put("_ => {} }")

    def iterate(self) -> None:
        subject, parts = self.subject("Vec")
        self.features["loops"] += 1
        self.iterated.append(*self.used)
        self.bound_block(f"for $ in {subject}", parts[0], is_loop=True)
        self.iterated.pop()

    def branch(self) -> None:
        self.block(lambda: f"turn += 1; if coin(turn + {self.number()}) {{", "} else")
        self.block(lambda: "{")

    def loop(self) -> None:
        self.features["loops"] += 1
        self.block(lambda: "for _ in 0..2 {", is_loop=True)

    def jump(self) -> None:
        if self.is_enclosed or self.depth == 1:
            raise LookupError
        self.features["early exits"] += 1
        jump = self.random.choice(["break", "continue"]) if self.loop_depth else "return"
        self.put(f"turn += 1; if !coin(turn) {{ {jump}; }}")

    def closure(self) -> None:
        self.features["closures"] += 1
        is_repeated = self.chance(0.5)
        self.closure_depth += 1
        self.block(
            lambda: "twice(|| {" if is_repeated else "once(|| {", "});", is_loop=is_repeated, encloses=True
        )
        self.closure_depth -= 1

    def defer(self) -> None:
        self.features["defer"] += 1
        place = self.need(lambda p: p.is_owned and not p.path and not p.type.contains("&", "&mut", "dyn"))
        self.put(f"defer show(&{place.text});")
        # From here on it must not be moved.
        place.root.loop_depth = -1

    def pool(self) -> None:
        self.features["pools"] += 1
        self.block(lambda: "pool {", encloses=True)

    def thread(self) -> None:
        place = self.need(lambda p: not p.type.contains("dyn"), lambda p: p.is_whole and p.is_writable)
        self.features["threads"] += 1
        self.put(f'note("t", std::thread::spawn(|| digest({self.view(place, False)})).join().unwrap_or(0));')
