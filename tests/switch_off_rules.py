#!/usr/bin/env python3
"""Shows that switching off any one rule of the view check makes a test fail.

It compiles copies of the checker's sources in which an environment variable switches a rule off, links them
into the checker's unit tests, and runs those once for each rule.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[1] / "src/ownership"
SWITCH = """#include <cstdlib>
static bool is_off(int rule) { return std::atoi(std::getenv("RULE_OFF")) == rule; }
"""


@dataclass(frozen=True)
class Rule:
    """`code` occurs once in `file`, spacing aside. In `edit`, `$` stands for it and `OFF` for the switch."""

    name: str
    file: str
    code: str
    edit: str = "if (!OFF) { $ }"


NOT = "(!OFF && $)"
OR = "(OFF || $)"
RULES = [
    Rule("an access ends views", "frame", "if (!place.is_detached) end_conflicts(place.written, how);"),
    Rule("a read ends exclusive views", "frame", "how == Access::Read ? Key::kExclusive : 0",
         "OFF && how == Access::Read ? Key::kPinned : $"),
    Rule("values are slots", "frame", "(key.bits & flags) == flags", NOT),
    Rule("a pinned slot may not end", "frame", "!key.has(Key::kPinned)", OR),
    Rule("routes through elements stay", "frame", "!names[written].has_element", OR),
    Rule("effects are recorded", "frame", "for (const NameId name : place.names) record(", "if (!OFF) $"),
    Rule("uses are recorded", "frame", "record(root, Claim::Use);"),
    Rule("an ended view may not be followed", "frame", "void Frame::follow(LoansId view) {",
         "$ if (OFF && loans.is_ended(view)) return;"),
    Rule("shared roots are recorded", "frame", "record(root, Claim::Share);"),
    Rule("a share takes no loans", "frame", "!names[root].is_mark()", NOT),
    Rule("following reads the view", "places",
         "end_conflicts(names.child(place.written, {PartKind::Cell}), Access::Read);"),
    Rule("routes are loans", "places", "is_raw || !pointer.is_exclusive) {",
         "OFF && !is_raw) place.names.clear(); if ($"),
    Rule("a route has other names", "places", "names.extend(name, {PartKind::Through})", "OFF ? written : $"),
    Rule("a view has its parent's loans", "places", "llvm::append_range(place.names, loans[view]);"),
    Rule("a payload needs its variant", "places", "known != LoansId::None && !loans.is_ended(known)", OR),
    Rule("a write forgets a variant", "places", "!loans.is_ended(known)", OR),
    Rule("a variant is spelled with its index", "places",
         "number = spell(number, {PartKind::Element, step.first});"),
    Rule("a variant watches its index", "places", "watched.push_back(static_cast<NameId>(step.first));"),
    Rule("a join forgets variants", "state", "(node.prefix & Key::kVariant) != 0)",
         "OFF) return state; if ($"),
    Rule("a join unites", "state", "loans_.unite(left.loans, right.loans)", "OFF ? left.loans : $"),
    Rule("ended absorbs all", "loans", "is_ended(a) ? a : b", "OFF ? (is_ended(a) ? b : a) : $"),
    Rule("a join keeps what came in", "contents", "loans.unite(view, on_entry(key))", "OFF ? view : $"),
    Rule("only one home is cleared", "contents", "home != NameId::None ||",
         "(!OFF && home != NameId::None) ||"),
    Rule("only an exact home is cleared", "contents", "!names[name].is_exact", NOT),
    Rule("a store discards", "contents", "access(place, Access::Discard);"),
    Rule("a move writes", "arguments", "is_move ? moving : Access::Read", "OFF ? Access::Read : $"),
    Rule("an inout operand is written", "arguments", "is_write ? Access::Write : Access::Read",
         "OFF ? Access::Read : $"),
    Rule("the way to an argument lasts", "arguments", "!argument.is_touched", OR),
    Rule("arguments do not overlap", "arguments", "check_overlap(touched_[later], touched_[earlier]);"),
    Rule("a result's place stays", "arguments", "check_overlap(anchor, touched);"),
    Rule("the user stores no ended view", "arguments", "require_whole(value);"),
    Rule("a fault has an edge", "transfer", "instruction.op != Op::Drop)", "!OFF && $"),
    Rule("a drop calls glue", "transfer", "glue != FunctionId::None", NOT),
    Rule("an end discards", "transfer", "frame_.access(arguments_[0].place, Access::Discard);"),
    Rule("a dispatch joins all members", "transfer", "frame_.start(BlockId::Entry, member++);",
         "if (OFF && member != 0) break; $"),
    Rule("a thread pins its views", "transfer", "held = frame_.loans.unite(held, views);"),
    Rule("a thread uses its job", "analysis", "use_views_in(frame_.load(job));"),
    Rule("and what that leads to exclusively", "analysis", "frame_.record(root, Claim::Use);"),
    Rule("and its result", "analysis", "use_views_in(result);"),
    Rule("a swap exchanges", "operations", "frame_.add(right, from_left);"),
    Rule("replace stores", "operations", "frame_.add(arguments_[0].place, arguments_[1].value);"),
    Rule("replace gives the old views", "operations", "return old;", "if (OFF) return blank(); $"),
    Rule("a push stores", "operations", "add_elements(arguments_[arguments_.size() - 1].value);"),
    Rule("a swap into a cell shares", "operations", "share(arguments_[1].value);"),
    Rule("making a cell shares", "operations", "share(arguments_[0].value);"),
    Rule("a counted box shares", "operations", "frame_.share(frame_.slot_of(box, slot));"),
    Rule("a callee writes", "call", "do_effects(summary_.writes, Claim::Write);"),
    Rule("a callee reads", "call", "do_effects(summary_.reads, Claim::Read);"),
    Rule("finding an argument reads", "transfer", "arguments_.probe(/*is_call=*/true);"),
    Rule("a callee uses", "call", "frame_.follow(loans_of(used));"),
    Rule("a callee shares", "call", "frame_.share(loans_of(shared));"),
    Rule("a callee's writes are the caller's", "call", "record_effects(summary_.writes, Claim::Write);"),
    Rule("a callee writes through views", "call", "holder.written != NameId::None", NOT),
    Rule("a moved exclusive view ends its children", "call", "!needs_exclusive_views(index)", OR),
    Rule("a chain of views is followed", "call", "find_beyond(link.parent);"),
    Rule("a result holds its loans", "call", "frame_.slot_of(result, change.slot) = change.loans;"),
    Rule("a callee stores", "call", "apply(on_return_);"),
    Rule("a panicking callee stores", "call", "apply(on_unwind_);"),
    Rule("a kept slot holds what it held", "call", "output.loan == PathId::Kept) {",
         "OFF && output.loan == PathId::Kept) continue; if ($"),
    Rule("a return ends the locals", "analysis", "!name.is_route() || name.root == kResult", "!OFF && ($)"),
    Rule("the user returns no ended view", "analysis",
         "frame_.report({.kind = ProblemKind::Returned, .loans = views});"),
    Rule("nor leaves one behind", "analysis",
         "frame_.report({.kind = ProblemKind::LeftBehind, .loans = views, .loan = root});"),
    Rule("a raw view needs a contract", "analysis",
         "frame_.report({.kind = ProblemKind::RawEscapes, .loans = views});"),
    Rule("unsafe code moves views in", "analysis", "worst->move_views_outside();"),
    Rule("unsafe code moves views out", "analysis", "worst->move_views_into(result);"),
    Rule("unsafe code touches all", "unsafe",
         "frame.record(given.root, given.is_writable ? Claim::Write : Claim::Read);"),
    Rule("a body keeps its contract", "contracts", "bound.allows(loan)", OR),
    Rule("callers see the contract", "contracts", "!frame.loans.is_ended(views)", NOT),
    Rule("a cycle takes rounds", "check", "pending.push_back(caller);"),
]


def switchable(file: str) -> str:
    text = (SOURCES / f"{file}.cpp").read_text(encoding="utf-8")
    for number, rule in enumerate(RULES, 1):
        if rule.file != file:
            continue
        pattern = r"\s*".join(map(re.escape, re.findall(r"\w+|\S", rule.code)))
        found = list(re.finditer(pattern, text))
        if len(found) != 1:
            sys.exit(f"{file}.cpp has the code of the rule '{rule.name}' {len(found)} times")
        edit = rule.edit.replace("OFF", f"is_off({number})").replace("$", found[0][0])
        text = text[:found[0].start()] + edit + text[found[0].end():]
    return SWITCH + text


def with_output(command: list[str], output: Path) -> list[str]:
    position = command.index("-o") + 1
    return [*command[:position], str(output), *command[position + 1:]]


def build_tests(build: Path, scratch: Path) -> Path:
    subprocess.run(["ninja", "-C", build, "ownership_tests"], check=True, stdout=subprocess.DEVNULL)
    entries = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    commands = {Path(entry["file"]).resolve(): shlex.split(entry["command"]) for entry in entries}
    objects = []
    for file in sorted({rule.file for rule in RULES}):
        source = scratch / f"{file}.cpp"
        source.write_text(switchable(file), encoding="utf-8")
        objects.append(source.with_suffix(".o"))
        compile_original = with_output(commands[SOURCES / source.name], objects[-1])
        subprocess.run([*compile_original[:-1], source, "-w"], cwd=build, check=True)
    steps = subprocess.check_output(["ninja", "-C", build, "-t", "commands", "ownership_tests"], text=True)
    link = [word for word in shlex.split(steps.splitlines()[-1]) if word not in (":", "&&")]
    # The copies come first, so the linker takes nothing that they define from the library.
    link = with_output([link[0], *map(str, objects), *link[1:]], scratch / "tests")
    subprocess.run(link, cwd=build, check=True)
    return scratch / "tests"


def passes(tests: Path, rule: int) -> bool:
    environment = dict(os.environ, RULE_OFF=str(rule))
    result = subprocess.run([tests], env=environment, capture_output=True, timeout=120, check=False)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder configured with Ninja")
    build = parser.parse_args().build.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        tests = build_tests(build, Path(scratch))
        if not passes(tests, 0):
            sys.exit("the tests fail with every rule on")
        unnoticed = [rule for number, rule in enumerate(RULES, 1) if passes(tests, number)]
    for rule in unnoticed:
        print(f"no test fails without the rule: {rule.name}")
    print(f"{len(RULES) - len(unnoticed)} of {len(RULES)} rules are needed by some test")
    return 1 if unnoticed else 0


if __name__ == "__main__":
    sys.exit(main())
