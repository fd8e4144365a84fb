#!/usr/bin/env python3
"""Runs random Core-N0 programs with `tenure n0`, and with a direct reading of the format's rules."""

import argparse
import json
import operator
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from programs import Function, Generator, Node

LEAST, MOST = -(2**63), 2**63 - 1

# A Ref is a list of one number. A Tuple, a Sum and a Closure are tuples.
Value = Any


class Ended(Exception):
    pass


@dataclass(frozen=True)
class Context:
    depth: int
    store: set[int]
    # Each Handle in force with the value that it captured, outermost first.
    handlers: tuple[tuple[Node, Value], ...]


@dataclass(frozen=True)
class Tail:
    function: int
    arguments: list[Value]


def has_ref(value: Value) -> bool:
    return isinstance(value, list) or (isinstance(value, tuple) and any(map(has_ref, value)))


def calculate(kind: str, left: int, right: int) -> int:
    name, mode = kind.split(".")
    exact: int = getattr(operator, name)(left, right)
    if mode == "checked" and not LEAST <= exact <= MOST:
        raise Ended("error")
    return max(LEAST, min(MOST, exact)) if mode == "saturating" else (exact - LEAST) % 2**64 + LEAST


class Model:
    def __init__(self, functions: list[Function], most_steps: int, most_depth: int) -> None:
        self.functions, self.most_steps, self.most_depth = functions, most_steps, most_depth
        self.steps = 0

    def answer(self) -> dict[str, object]:
        try:
            return {
                "value": self.enter(Tail(0, []), Context(0, set(), ())),
                "outcome": "return",
                "steps": self.steps,
            }
        except Ended as ended:
            return {"outcome": str(ended), "steps": self.steps}

    def start(self, node: Node, known: dict[str, Value]) -> list[Value]:
        if self.steps == self.most_steps:
            raise Ended("out-of-steps")
        self.steps += 1
        return [known[operand] if isinstance(operand, str) else operand for operand in node.operands]

    def enter(self, result: Value, context: Context) -> Value:
        while isinstance(result, Tail):
            function = self.functions[result.function]
            result = self.term(function.body, dict(zip(function.params, result.arguments)), context)
        return result

    def deeper(self, result: Value, context: Context) -> Value:
        if not isinstance(result, Tail):
            return result
        if context.depth == self.most_depth:
            raise Ended("too-deep")
        shares = has_ref((*result.arguments, *(captured for _, captured in context.handlers)))
        return self.enter(
            result, Context(context.depth + 1, context.store if shares else set(), context.handlers)
        )

    def term(self, node: Node, known: dict[str, Value], context: Context) -> Value:
        values = self.start(node, known)
        if node.kind == "let":
            value = self.rvalue(node.children[0], known, context)
            return self.term(node.children[1], known | {node.names[0]: value}, context)
        if node.kind == "if":
            return self.term(node.children[not values[0]], known, context)
        if node.kind == "case":
            return self.term(
                node.children[values[0][0]], known | dict(zip(node.names, values[0][1:])), context
            )
        if node.kind == "handle":
            inner = replace(context, handlers=(*context.handlers, (node, values[0])))
            return self.deeper(self.term(node.children[0], known, inner), inner)
        if node.kind != "region":
            return Tail(node.number, values) if node.kind == "tail" else values[0]
        if node.number in context.store:
            raise Ended("fault")
        context.store.add(node.number)
        result = self.term(node.children[0], known, context)
        if isinstance(result, Tail) and any(isinstance(argument, list) for argument in result.arguments):
            result = self.deeper(result, context)
        context.store.remove(node.number)
        return result

    def perform(self, operation: int, argument: int, context: Context) -> Value:
        for index, (handle, captured) in reversed(list(enumerate(context.handlers))):
            for clause in handle.children[1:]:
                if clause.number == operation:
                    outer = replace(context, handlers=context.handlers[:index])
                    known = {handle.names[0]: captured, clause.names[0]: argument}
                    return self.deeper(self.term(clause.children[0], known, outer), outer)
        raise Ended("unhandled")

    def rvalue(self, node: Node, known: dict[str, Value], context: Context) -> Value:
        values = self.start(node, known)
        match node.kind:
            case "lt":
                return values[0] < values[1]
            case "tuple":
                return tuple(values)
            case "construct" | "pack":
                return (node.number, *values)
            case "project" | "load":
                return values[0][0]
            case "store":
                values[0][0] = values[1]
                return None
            case "new" if node.number in context.store:
                return values
            case "new":
                raise Ended("fault")
            case "call":
                return self.deeper(Tail(node.number, values), context)
            case "apply":
                return self.deeper(Tail(values[0][0], [values[0][1:], values[1]]), context)
            case "perform":
                return self.perform(node.number, values[0], context)
        return calculate(node.kind, *values)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tenure", required=True)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=100, help="how many runs of 30 steps or more")
    parser.add_argument("--engines", nargs="+", default=["interpreter", "debug"])
    options = parser.parse_args()

    outcomes: Counter[object] = Counter()
    failed, seed = 0, options.first
    with tempfile.TemporaryDirectory() as folder:
        text, packed = Path(folder, "program.txt"), Path(folder, "program.n0")
        while outcomes.total() < options.count:
            generator, steps, depth = Generator(seed), 60 + seed % 500, 1 + seed % 7
            wanted = Model(generator.functions, steps, depth).answer()
            seed += 1
            if int(str(wanted["steps"])) < 30 or outcomes[wanted["outcome"]] > outcomes.total() / 4:
                continue
            outcomes[wanted["outcome"]] += 1
            text.write_text(generator.text(), encoding="utf-8")
            subprocess.run([options.tenure, "n0", "pack", text, "-o", packed], check=True)
            for engine in options.engines:
                words = f"--steps {steps} --depth {depth} --engine {engine} --format json".split()
                result = subprocess.run(
                    [options.tenure, "n0", "run", packed, *words], capture_output=True, check=False
                )
                if not wanted.items() <= json.loads(result.stdout or "{}").items():
                    got = result.stdout + result.stderr
                    print(f"FAIL seed {seed - 1} in {engine}: wanted {wanted}, got {got!r}")
                    failed += 1
    print(f"{failed} failed; outcomes: {dict(outcomes)}")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
