"""Writes random Core-N0 programs that verify, rich in regions, closures, handlers and tail calls."""

import random
from dataclasses import dataclass, field, replace

ROW = (
    "effects [State r0, State r1, Alloc r0, Alloc r1, Error Overflow, "
    "Operation op1(I64) -> I64, Operation op2(I64) -> I64]"
)
SHARED = {f"Ref<r{region}, Shared, I64>": region for region in (0, 1)}
OWNER = "Ref<r0, Unique, I64>"
REFS = {**SHARED, OWNER: 0}
MAYBE = "Sum Maybe { None, Some(Ref<r0, Shared, I64>) }"
CAPTURES = {"Tuple(I64)": "I64", f"Tuple({MAYBE})": MAYBE}
CLOSURE = f"Closure(I64) {ROW} -> I64"
NUMBERS = [0, 1, 2, 3, -1, 7, 2**63 - 1, -(2**63)]

# A literal, or the name of a local.
Operand = int | str


@dataclass
class Node:
    """A term or an rvalue. `text` is all of it as written, and the other fields are what running it needs."""

    kind: str
    text: str
    number: int = 0
    operands: list[Operand] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    children: list["Node"] = field(default_factory=list)


@dataclass
class Function:
    params: dict[str, str]
    result: str
    body: Node = field(default_factory=lambda: Node("", ""))


@dataclass
class Scope:
    result: str
    locals: dict[str, str]
    active: set[int]


def regions_in(spelled: str) -> set[int]:
    return {region for region in (0, 1) if f"Ref<r{region}" in spelled}


def listed(operands: list[Operand]) -> str:
    return f"({', '.join(map(str, operands))})"


class Generator:
    """Where nothing in scope fits a choice, it raises LookupError and another is tried."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.count = 0
        self.functions = [Function({}, "I64"), *(self.heading() for _ in range(5))]
        for function in self.functions:
            active = regions_in("".join(function.params.values()))
            function.body = self.term(Scope(function.result, function.params, active), 9)

    def text(self) -> str:
        lines = ["profile P1V5 entry f0"]
        for number, function in enumerate(self.functions):
            params = ", ".join(f"{name}: {spelled}" for name, spelled in function.params.items())
            lines += [f"fn f{number}({params}) regions [r0, r1] {ROW} -> {function.result} {{"]
            lines += [function.body.text, "}"]
        return "\n".join(lines)

    def name(self) -> str:
        self.count += 1
        return f"v{self.count}"

    def heading(self) -> Function:
        first = self.random.choice(["I64", "I64", MAYBE, OWNER, OWNER, *SHARED, *CAPTURES])
        result = OWNER if first == OWNER and self.random.random() < 0.5 else "I64"
        return Function({self.name(): first, self.name(): "I64"}, result)

    def operand(self, scope: Scope, wanted: str, moves: bool = False) -> Operand:
        names = [name for name, spelled in scope.locals.items() if spelled == wanted]
        if wanted == "I64" and (not names or self.random.random() < 0.3):
            return self.random.choice(NUMBERS)
        name = self.random.choice(names)
        if moves and wanted == OWNER:
            del scope.locals[name]
        return name

    def passed(self, scope: Scope, wanted: str) -> Operand:
        if not regions_in(wanted) <= scope.active:
            raise LookupError
        return self.operand(scope, wanted, moves=True)

    def call(self, scope: Scope, kind: str) -> tuple[str, Node]:
        number = self.random.randrange(1, len(self.functions))
        callee = self.functions[number]
        holds_shared = "Shared" in "".join(callee.params.values())
        if kind == "tail" and (callee.result != scope.result or holds_shared):
            raise LookupError
        arguments = [self.passed(scope, spelled) for spelled in callee.params.values()]
        return callee.result, Node(kind, f"{kind} f{number}{listed(arguments)}", number, arguments)

    def rvalue(self, scope: Scope) -> tuple[str, Node]:
        def made(result: str, head: str, wanted: list[str], number: int = 0) -> tuple[str, Node]:
            operands = [self.operand(scope, spelled) for spelled in wanted]
            return result, Node(head.split()[0], head + listed(operands), number, operands)

        choose = self.random.choice
        ref, captures = choose(list(REFS)), choose(list(CAPTURES))
        kind = choose(
            ["sum", "lt", "maybe", "tuple", "project", "perform", "pack", "apply", "ref", "call"] * 2
            + ["ref"] * 4
        )
        if kind == "sum":
            return made(
                "I64",
                f"{choose(['add', 'sub', 'mul'])}.{choose(['checked', 'wrapping', 'saturating'])}",
                ["I64"] * 2,
            )
        if kind == "lt":
            return made("Bool", "lt", ["I64"] * 2)
        if kind == "maybe":
            some = choose([0, 1])
            return made(MAYBE, f"construct {some} of {MAYBE} with ", list(SHARED)[:some], some)
        if kind == "tuple":
            return made(captures, "tuple", [CAPTURES[captures]])
        if kind == "project":
            return made(CAPTURES[captures], "project 0 ", [captures])
        if kind == "perform":
            operation = choose([1, 2])
            return made("I64", f"perform op{operation}(I64) -> I64 with ", ["I64"], operation)
        if kind == "pack" and regions_in(captures) <= scope.active:
            target = choose([i for i, f in enumerate(self.functions) if captures in f.params.values()])
            return made(CLOSURE, f"pack f{target}", [CAPTURES[captures]], target)
        if kind == "apply":
            return made("I64", "apply", [CLOSURE, "I64"])
        if kind != "ref" or REFS[ref] not in scope.active:
            return self.call(scope, "call")
        new = f"new r{REFS[ref]} {'Unique' if ref == OWNER else 'Shared'}"
        result, head, wanted = choose(
            [(ref, new, ["I64"]), ("I64", "load", [ref]), ("Unit", "store", [ref, "I64"])]
        )
        return made(result, head, wanted, REFS[ref])

    def term(self, outer: Scope, depth: int) -> Node:
        kinds = (
            ["let"] * 16 + ["if", "case", "region", "region", "handle"]
            if depth > 0
            else ["return", "tail", "own"]
        )
        while True:
            try:
                return self.term_of(
                    self.random.choice(kinds), replace(outer, locals=dict(outer.locals)), depth - 1
                )
            except LookupError:
                continue

    def term_of(self, kind: str, scope: Scope, depth: int) -> Node:
        name = self.name()
        if kind == "return":
            result = self.operand(scope, scope.result)
            return Node(kind, f"return {result}", operands=[result])
        if kind == "tail":
            return self.call(scope, kind)[1]
        if kind == "let" or (kind == "own" and scope.result == OWNER):
            spelled, value = self.rvalue(scope)
            rest = self.term(replace(scope, locals=scope.locals | {name: spelled}), depth)
            return Node(
                "let", f"let {name}: {spelled} = {value.text}\n{rest.text}", 0, [], [name], [value, rest]
            )
        if kind == "region":
            region = self.random.choice(sorted({0, 1} - scope.active))
            body = self.term(replace(scope, active=scope.active | {region}), depth)
            return Node(kind, f"region r{region} {{\n{body.text} }}", region, children=[body])
        if kind == "handle":
            return self.handle(scope, depth)
        subject = self.operand(scope, {"if": "Bool", "case": MAYBE}[kind])
        bound = {name: next(iter(SHARED))} if kind == "case" else {}
        a, b = self.term(scope, depth), self.term(replace(scope, locals=scope.locals | bound), depth)
        arms = (
            f"{{ {a.text} }} else {{ {b.text} }}"
            if kind == "if"
            else f"{{ 0 {{ {a.text} }} 1 with ({name}) {{ {b.text} }} }}"
        )
        return Node(kind, f"{kind} {subject} {arms}", 0, [subject], [name], [a, b])

    def handle(self, scope: Scope, depth: int) -> Node:
        spelled = self.random.choice(["I64", MAYBE, CLOSURE, *SHARED])
        capture, name = self.passed(scope, spelled), self.name()
        clauses = []
        for operation in self.random.choice([[1], [2], [1, 2], [1, 2]]):
            param = self.name()
            body = self.term(Scope("I64", {name: spelled, param: "I64"}, scope.active), min(depth, 2))
            text = f"op{operation}(I64) -> I64 with ({param}) {{ {body.text} }}"
            clauses.append(Node("clause", text, operation, names=[param], children=[body]))
        body = self.term(scope, depth)
        written = " ".join(clause.text for clause in clauses)
        text = f"handle ({capture}) as ({name}: {spelled}) {{ {written} }} in {{ {body.text} }}"
        return Node("handle", text, 0, [capture], [name], [body, *clauses])
