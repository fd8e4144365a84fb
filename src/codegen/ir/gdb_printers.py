"""Shows the collections that gdb cannot print by itself. Executables with debug information carry this script."""

from collections.abc import Iterator

import gdb

Entry = tuple[gdb.Value, gdb.Value]


class Elements:
    """Prints a `Vec`, a `VecDeque` or a slice."""

    def __init__(self, name: str, first: gdb.Value, count: int) -> None:
        self._name = name
        self._first = first
        self._count = count

    def to_string(self) -> str:
        return f"{self._name} of length {self._count}"

    def children(self) -> Iterator[tuple[str, gdb.Value]]:
        return ((str(index), (self._first + index).dereference()) for index in range(self._count))

    def display_hint(self) -> str:
        return "array"


class Entries:
    """Prints a map, or only its keys for a set."""

    def __init__(self, name: str, count: int, entries: Iterator[Entry], is_set: bool) -> None:
        self._name = name
        self._count = count
        self._entries = entries
        self._is_set = is_set

    def to_string(self) -> str:
        return f"{self._name} of length {self._count}"

    def children(self) -> Iterator[tuple[str, gdb.Value]]:
        parts = (part for entry in self._entries for part in entry[:1 if self._is_set else 2])
        return ((str(index), part) for index, part in enumerate(parts))

    def display_hint(self) -> str:
        return "array" if self._is_set else "map"


def field_of(described: gdb.Type, name: str) -> gdb.Field:
    return next(field for field in described.fields() if field.name == name)


def variant_of(value: gdb.Value) -> tuple[str, gdb.Value]:
    field = value.type.fields()[-1]
    return str(field.name), value[field]


def hashed_entries(entries: gdb.Value) -> Iterator[Entry]:
    first = entries[entries.type.fields()[0]]
    for index in range(int(entries["length"])):
        entry = (first + index).dereference()
        yield entry["__0"], entry["__1"]


def ordered_entries(node: gdb.Value) -> Iterator[Entry]:
    kind, payload = variant_of(node)
    run = payload["__0"].dereference()
    items = run["items"]
    # The type of a value has its variants fixed, so it would not fit the later elements.
    element = field_of(field_of(payload["__0"].type.target(), "items").type, "first")
    first = (items.address.cast(gdb.lookup_type("u8").pointer()) + element.bitpos // 8).cast(element.type.pointer())
    for index in range(int(items["count"])):
        item = (first + index).dereference()
        if kind == "Branch":
            yield from ordered_entries(item["__0"])
        yield item["__1"], item["__2"]
    if kind == "Branch":
        yield from ordered_entries(run["last"])


def find_printer(value: gdb.Value) -> Elements | Entries | None:
    described = value.type.strip_typedefs()
    if described.code != gdb.TYPE_CODE_STRUCT:
        return None
    name, fields = str(value.type), [field.name for field in described.fields()]
    is_list = fields[:1] == ["elements"] and value["elements"].type.code == gdb.TYPE_CODE_PTR
    if is_list and fields[1:] == ["length"]:
        return Elements(name, value["elements"], int(value["length"]))
    if is_list and fields[1:] == ["start", "end", "capacity"]:
        return Elements(name, value["elements"] + value["start"], int(value["end"] - value["start"]))
    is_set = name.startswith(("HashSet<", "BTreeSet<")) and fields == ["map"]
    whole = value["map"] if is_set else value
    fields = [field.name for field in whole.type.strip_typedefs().fields()]
    if name.startswith("Hash") and fields == ["entries", "index", "hasher"]:
        return Entries(name, int(whole["entries"]["length"]), hashed_entries(whole["entries"]), is_set)
    if name.startswith("BTree") and fields == ["root", "length"]:
        kind, root = variant_of(whole["root"])
        return Entries(name, int(whole["length"]), ordered_entries(root["__0"]) if kind == "Some" else iter(()), is_set)
    return None


gdb.pretty_printers.append(find_printer)
