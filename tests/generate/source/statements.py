"""Writes statements, in text that means the same in Tenure and in Rust unless the program is for Tenure alone."""

from collections.abc import Callable

from forms import CHANGES, FORMS
from model import Place, Type
from values import Program, Values

DEEPEST = 3
# Ends a line that uses a view which may well have ended. Such a line is deleted if it is refused.
PROBE = " // probe"


class Statements(Values):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.lines: list[str] = []
        self.depth = 1
        # A closure or a pool lies between here and the innermost loop.
        self.is_enclosed = False
        self.closure_depth = 0

    def put(self, line: str) -> None:
        self.lines.append("    " * self.depth + line)

    def kinds(self) -> list[Callable[[], None]]:
        kinds = [self.let] * 5 + [self.derive] * 4 + [self.show] * 3 + [self.probe] * 5
        kinds += [self.assign, self.change] * 2 + [self.eat, self.destructure, self.jump]
        if self.depth < DEEPEST:
            kinds += [self.branch, self.loop, self.match, self.match, self.iterate, self.closure]
            kinds += [] if self.program.is_rust_too else [self.defer, self.pool, self.thread]
        return kinds

    def statement(self) -> None:
        while True:
            self.start_statement()
            features = self.features.copy()
            try:
                return self.choice(self.kinds())()
            except LookupError:
                self.features &= features

    def block(self, head: str, tail: str = "}", is_loop: bool = False, encloses: bool = False,
              bound: Type | None = None) -> None:
        """A `$` in `head` becomes a variable of the type `bound`."""
        size, outer = len(self.scope.variables), (self.loop_depth, self.is_enclosed)
        before = [(variable, set(variable.gone), variable.has_ended_view) for variable in self.scope.variables]
        self.loop_depth += is_loop
        self.is_enclosed = encloses or (self.is_enclosed and not is_loop)
        in_use = self.in_use
        if is_loop or encloses:
            # A later turn, or the closure's earlier statements, may need any view that exists by now.
            self.in_use = in_use | {loan for it, _, ended in before if not ended for loan in it.loans}
        if bound is not None:
            # Rust has no `mut` on a binding that a view makes, so the name is bound again.
            head = (head + " let mut $ = $;").replace("$", self.declare(bound))
        self.put(head)
        self.depth += 1
        for _ in range(self.choice([1, 2, 3, 4])):
            self.statement()
        self.depth -= 1
        self.put(tail)
        self.loop_depth, self.is_enclosed = outer
        self.in_use = in_use
        self.scope.leave(size)
        for variable, gone, has_ended_view in before:
            variable.gone |= gone
            variable.has_ended_view |= has_ended_view

    def bind(self, wanted: Type, value: str) -> None:
        self.put(f"let mut {self.declare(wanted)}: {wanted} = {value};")

    def let(self) -> None:
        wanted = self.type()
        self.bind(wanted, self.value(wanted))

    def derive(self) -> None:
        kind = self.choice([*FORMS, "Vec", "Vec", "Pair"])
        form = self.choice(FORMS[kind])
        changes = form.changes_subject
        place = self.pick(changes, lambda p: p.type.kind == kind and p.is_writable >= changes)
        self.view(place, changes)
        if not form.views_subject:
            self.loans = set(place.root.loans)
        self.features.update([form.feature] + ["views from calls"] * form.views_subject)
        self.bind(form.result(*place.type.parts), form.text.replace("$", place.text))

    def show(self) -> None:
        self.put(f"show({self.view(self.pick(False, lambda _: True), False)});")

    def probe(self) -> None:
        place = self.pick(False, lambda p: p.root.has_ended_view and p.is_present, is_assigned=True)
        self.put(f"show({self.view(place, False)});{PROBE}")

    def eat(self) -> None:
        self.put(f"eat({self.take(self.pick(True, self.can_take))});")

    def assign(self) -> None:
        place = self.pick(
            True, lambda p: p.can_be_assigned and (p.is_usable or not self.closure_depth), is_assigned=True
        )
        self.put(f"{place.text} = {self.value_for(place, place.type)};")
        self.scope.touch(place.access(True))
        place.root.gone = {path for path in place.root.gone if path[: len(place.path)] != place.path}
        place.root.has_ended_view = False

    def change(self) -> None:
        place = self.pick(True, lambda p: p.is_writable)
        self.scope.touch(place.access(True))
        general = ["put(&mut {0}, {whole});", "eat(std::mem::replace(&mut {0}, {whole}));"]
        form = self.choice(CHANGES.get(place.type.kind, []) + general)
        part = self.value_for(place, place.type.parts[0]) if "{part}" in form else ""
        whole = self.value_for(place, place.type) if "{whole}" in form else ""
        self.put(form.format(place.text, part=part, whole=whole))

    def subject(self, *kinds: str) -> tuple[str, list[Type]]:
        """A place to take apart, by value or through a view, and the types of what that binds."""
        if self.chance(0.4):
            # Tenure's patterns copy from a place that is not owned.
            place = self.pick(True, lambda p: p.type.kind in kinds and p.is_owned and self.can_take(p))
            return self.take(place), list(place.type.parts)
        is_exclusive = self.chance(0.5)
        place = self.pick(is_exclusive, lambda p: p.type.kind in kinds and p.is_writable >= is_exclusive)
        return self.view(place, is_exclusive), [part.view(is_exclusive) for part in place.type.parts]

    def destructure(self) -> None:
        subject, parts = self.subject("tuple")
        names = ["_" if self.chance(0.3) else self.declare(part) for part in parts]
        again = "".join(f" let mut {name} = {name};" for name in names if name != "_")
        self.put(f"let ({', '.join(names)}) = {subject};{again}")

    def match(self) -> None:
        subject, parts = self.subject("Option", "Either")
        self.features["patterns"] += 1
        if len(parts) == 1:
            return self.block(f"if let Some($) = {subject} {{", bound=parts[0])
        loans = self.loans
        self.put(f"match {subject} {{")
        guard = f" if {self.coin()}" if self.chance(0.3) else ""
        self.block(f"Either::Left($){guard} => {{", bound=parts[0])
        self.loans = loans
        self.block("Either::Right($) => {", bound=parts[1])
        self.put("_ => {} }")

    def iterate(self) -> None:
        subject, parts = self.subject("Vec")
        self.features["loops"] += 1
        self.while_using(lambda: self.block(f"for $ in {subject} {{", is_loop=True, bound=parts[0]))

    def while_using(self, write: Callable[[], None]) -> None:
        """Keeps what `write` writes from ending the views that the current statement has made."""
        outer, self.in_use = self.in_use, self.in_use | self.loans
        write()
        self.in_use = outer

    def branch(self) -> None:
        self.block(f"turn += 1; if coin(turn + {self.number()}) {{", "} else")
        self.block("{")

    def loop(self) -> None:
        self.features["loops"] += 1
        self.block("for _ in 0..2 {", is_loop=True)

    def exit(self) -> str:
        return "return"

    def jump(self) -> None:
        if self.is_enclosed or self.depth == 1:
            raise LookupError
        jump = self.choice(["break", "continue"]) if self.loop_depth else self.exit()
        self.features["early exits"] += 1
        self.put(f"turn += 1; if !coin(turn) {{ {jump}; }}")

    def closure(self) -> None:
        self.features["closures"] += 1
        is_repeated = self.chance(0.5)
        self.closure_depth += 1
        self.block("twice(|| {" if is_repeated else "once(|| {", "});", is_loop=is_repeated, encloses=True)
        self.closure_depth -= 1

    def defer(self) -> None:
        place = self.pick(False, lambda p: p.is_owned and not p.path and not p.type.may_hold_views)
        self.features["defer"] += 1
        self.put(f"defer show(&{place.text});")
        # From here on it must not be moved.
        place.root.loop_depth = -1

    def pool(self) -> None:
        self.features["pools"] += 1
        self.block("pool {", encloses=True)

    def thread(self) -> None:
        """The thread runs beside the block. It neither prints nor panics, so the output has one order."""
        changes = self.chance(0.5)

        def fits(place: Place) -> bool:
            is_steady = not place.type.contains("Locked")
            return place.type.may_cross_threads and is_steady and place.is_writable >= changes

        lent = self.view(self.pick(changes, fits), changes)
        self.features["threads"] += 1
        name = f"t{self.number()}"
        head = f"{{ let {name} = {'churn' if changes else 'survey'}({lent});"
        self.while_using(lambda: self.block(head, f'note("t", {name}.join().unwrap()); }}'))
