"""Shows the lists that gdb cannot print by itself. Executables with debug information carry this script."""

from collections.abc import Iterator

import gdb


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


def find_printer(value: gdb.Value) -> Elements | None:
    described = value.type.strip_typedefs()
    if described.code != gdb.TYPE_CODE_STRUCT:
        return None
    fields = [field.name for field in described.fields()]
    if fields == ["elements", "length"]:
        return Elements(str(value.type), value["elements"], int(value["length"]))
    if fields == ["elements", "start", "end", "capacity"]:
        return Elements(str(value.type), value["elements"] + value["start"], int(value["end"] - value["start"]))
    return None


gdb.pretty_printers.append(find_printer)
