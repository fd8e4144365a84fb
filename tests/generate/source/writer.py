"""Writes the program of one seed: a function, and the functions that it calls, whose summaries are inferred."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from model import Access, Place, Type, Variable, dual
from statements import Statements
from values import Program

LINES = 50
MOST_NESTED_CALLS = 2
T = Type("T")


@dataclass
class Argument:
    place: Place
    mode: str
    parameter: Variable
    # Stands for what the parameter's views point to on entry.
    held: Variable


class Writer(Statements):
    """Writes one function."""

    def __init__(self, program: Program, level: int = 0) -> None:
        super().__init__(program)
        self.level = level
        self.name = f"{program.name}_{self.number()}" if level else program.name
        self.arguments: list[Argument] = []
        self.result = Type("i64")
        self.result_loans: set[Access] = set()
        self.put("let mut turn: i64 = 0;")

    def kinds(self) -> list[Callable[[], None]]:
        calls = [self.call] * (3 if self.level < MOST_NESTED_CALLS else 0)
        return super().kinds() + calls + [self.recurse] * (self.level != 0)

    def finish(self, signature: str) -> None:
        if not self.program.is_rust_too and self.chance(0.2):
            self.features["last-use drops"] += 1
            self.program.lines.append("#[nll_drop]")
        self.program.lines += [f"fn {self.name}{signature} {{", *self.lines, "}"]

    def result_value(self) -> str:
        self.start_statement()
        value = self.value(self.result)
        if any(loan.needs_root for loan in self.loans):
            raise LookupError
        self.result_loans |= self.loans
        return value

    def exit(self) -> str:
        return f"return {self.result_value()}" if self.level else "return"

    def recurse(self) -> None:
        if self.is_enclosed or self.closure_depth:
            raise LookupError
        passed = []
        for argument in self.arguments:
            wanted = argument.parameter.type
            passed.append(
                self.value(wanted) if argument.mode == "sink" else self.fresh_view(wanted, argument.mode == "inout")
            )
        if any(loan.needs_root for loan in self.loans):
            raise LookupError
        self.result_loans |= self.loans
        self.features["recursion"] += 1
        self.put(f"if depth > 0 {{ return {self.name}({', '.join(['depth - 1', *passed])}); }}")

    def pick_argument(self) -> tuple[Place, str]:
        mode = self.choice(["lent", "inout", "inout", "sink"])
        if mode == "sink":
            return self.pick(True, self.can_take), mode

        # A lent parameter of a Copy type is a copy, and one that is an exclusive view is an error.
        def fits(place: Place) -> bool:
            return place.type.kind != "&mut" and (place.is_writable if mode == "inout" else not place.type.is_copy)

        return self.pick(mode == "inout", fits), mode

    def add_parameter(self, place: Place, mode: str, declared: Type) -> None:
        held = Variable("", declared, is_outside=True)
        parameter = Variable(f"p{self.number()}", declared, is_outside=mode != "sink", is_writable=mode != "lent")
        if declared.may_hold_views:
            parameter.loans = {Access(held, (), declared.contains("&mut"))}
        self.scope.add(parameter)
        self.arguments.append(Argument(place, mode, parameter, held))

    def signature(self, is_generic: bool) -> str:
        kept = {loan.root for loan in self.result_loans.union(*(it.parameter.loans for it in self.arguments))}
        parameters = ["depth: i64"]
        for argument in self.arguments:
            name, declared = argument.parameter.name, argument.parameter.type.in_signature()
            lent = "&'a " if argument.parameter in kept else "&"
            before, after = {
                "sink": (dual("sink ", "mut "), ""),
                "inout": (dual("inout ", ""), dual("", f"{lent}mut ")),
                "lent": ("", dual("", lent)),
            }[argument.mode]
            parameters.append(f"{before}{name}: {after}{declared}")
        generics = dual("<T: Sum>", "<'a, T: Sum + 'a>") if is_generic else dual("", "<'a>")
        return f"{generics}({', '.join(parameters)}) -> {self.result.in_signature()}"

    def write_callee(self, is_generic: bool) -> None:
        part = self.choice(self.scope.places)
        result = part.type if self.chance(0.25) else part.type.view(part.is_writable and self.chance(0.5))
        self.result = Type(self.choice(["Option", "Vec", "Box"]), (result,)) if self.chance(0.3) else result
        for _ in range(self.choice([0, 1, 2, 3, 4])):
            self.statement()
        self.put(self.result_value())
        self.finish(self.signature(is_generic))

    def call(self) -> None:
        """Writes a new function to fit some places, and calls it."""
        chosen = [self.pick_argument() for _ in range(self.choice([1, 2, 2, 3]))]
        hidden = self.choice([part for place, _ in chosen for part in place.type.and_parts()])
        has_parameter = any(place.type.contains("T") for place, _ in chosen)
        has_share = any(place.type.contains("Rc", "Locked") for place, _ in chosen)
        if has_parameter or has_share or hidden.contains("Watch") or self.chance(0.6):
            hidden = T
        callee = Writer(self.program, self.level + 1)
        for place, mode in chosen:
            callee.add_parameter(place, mode, place.type.replacing(hidden, T))
        size = len(self.program.lines)
        try:
            callee.write_callee(is_generic=has_parameter or hidden != T)
            passed = self.follow_summary(callee)
        except LookupError:
            del self.program.lines[size:]
            raise
        result = callee.result.replacing(T, hidden)
        self.features.update(["inferred summaries"] + ["generics"] * (hidden != T))
        self.features.update(["views from calls"] * result.contains("&", "&mut"))
        # Tenure would take `T` for a lent view's target.
        given = "" if hidden == T and not has_parameter else f"::<{hidden}>"
        self.bind(result, f"{callee.name}{given}({', '.join(['1', *passed])})")

    def follow_summary(self, callee: "Writer") -> list[str]:
        """Does to the arguments what the callee did to its parameters. Gives their text."""

        def renamed(loans: set[Access]) -> set[Access]:
            ours: set[Access] = set()
            for loan in loans:
                for it in callee.arguments:
                    if loan.root is it.held:
                        ours |= it.place.root.loans
                    elif loan.root is it.parameter and it.mode != "sink":
                        ours |= it.place.loans_of_view(loan.is_exclusive, loan.path)
            return ours

        stores = [(it.place, renamed(it.parameter.loans) - it.place.root.loans) for it in callee.arguments
                  if it.mode == "inout" or it.place.type.contains("&mut")]
        if not all(self.scope.outlive(loans, place.root) for place, loans in stores):
            raise LookupError
        passed = []
        for it in callee.arguments:
            prefix = {"lent": "&", "inout": "&mut "}.get(it.mode)
            passed.append(prefix + it.place.text if prefix else self.take(it.place))
            for access in callee.scope.touched:
                if access.root is it.parameter and prefix:
                    self.scope.touch(it.place.access(access.is_exclusive, access.path))
        for place, loans in stores:
            self.store(place, loans)
        self.loans = renamed(callee.result_loans)
        return passed


def write_program(seed: int) -> Program:
    """An even seed gives a program that is Rust too."""
    program = Program(f"case{seed}", random.Random(seed), is_rust_too=seed % 2 == 0)
    writer = Writer(program)
    while len(writer.lines) < LINES:
        writer.statement()
    writer.finish("()")
    return program
