"""Reads the struct types that a Go program carries for reflection, from its executable: 64-bit little-endian ELF."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

KINDS = {1: "bool", 2: "int", 5: "int32", 6: "int64", 8: "byte", 14: "float64", 21: "map", 22: "pointer", 23: "slice", 24: "string", 25: "struct"}

# Where things are in the runtime's description of a type.
FLAGS, KIND, NAME, ELEMENT, MAP_VALUE, FIELDS, PACKAGE = 20, 23, 40, 48, 56, 56, 80
FIELD_BYTES = 24
IS_NAMED, HAS_TAG = 4, 2


class Program:
    def __init__(self, path: Path) -> None:
        self.bytes = path.read_bytes()
        [table] = struct.unpack_from("<Q", self.bytes, 0x28)
        size, count, names = struct.unpack_from("<3H", self.bytes, 0x3A)
        headers = [struct.unpack_from("<I12x3Q", self.bytes, table + index * size) for index in range(count)]
        strings = self.bytes[headers[names][2] :][: headers[names][3]]
        sections = {strings[name:].partition(b"\0")[0].decode(): place for name, *place in headers}
        # A position-independent program keeps its types among the data that is relocated.
        is_relocated = ".data.rel.ro.typelink" in sections
        self.types, offset, _ = sections[".data.rel.ro" if is_relocated else ".rodata"]
        self.shift = self.types - offset
        self.links = sections[".data.rel.ro.typelink" if is_relocated else ".typelink"]

    def read(self, layout: str, address: int) -> int:
        return struct.unpack_from("<" + layout, self.bytes, address - self.shift)[0]

    def text(self, address: int) -> tuple[str, int]:
        """The string that has its length before it as a varint, and the address behind it."""
        length = bits = 0
        while True:
            byte = self.read("B", address)
            length, bits, address = length | (byte & 0x7F) << bits, bits + 7, address + 1
            if byte < 0x80:
                return self.bytes[address - self.shift : address - self.shift + length].decode(), address + length

    def name(self, offset_address: int) -> str:
        return self.text(self.types + self.read("i", offset_address) + 1)[0]

    def structs(self) -> Iterator["Type"]:
        """Those with a name, to which the program has a pointer."""
        address, _, size = self.links
        linked = (Type(self, self.types + self.read("i", link)) for link in range(address, address + size, 4))
        targets = (pointer.element for pointer in linked if pointer.kind == "pointer")
        return (target for target in targets if target.kind == "struct" and self.read("B", target.address + FLAGS) & IS_NAMED)


@dataclass(frozen=True)
class Type:
    program: Program
    address: int

    @property
    def kind(self) -> str:
        return KINDS.get(self.program.read("B", self.address + KIND) & 0x1F, "other")

    @property
    def element(self) -> "Type":
        """What a pointer, a slice or a map holds."""
        return Type(self.program, self.program.read("Q", self.address + (MAP_VALUE if self.kind == "map" else ELEMENT)))

    @property
    def name(self) -> str:
        """A struct's name as OpenAPI has it: `io.k8s.api.core.v1.Pod`."""
        host, *folders = self.program.name(self.address + PACKAGE).split("/")
        return ".".join([*reversed(host.split(".")), *folders, self.program.name(self.address + NAME).rpartition(".")[2]])

    def fields(self) -> Iterator[tuple["Type", dict[str, list[str]]]]:
        """The type of each of a struct's fields, and its tags, split at their commas."""
        program = self.program
        first, count = (program.read("Q", self.address + FIELDS + offset) for offset in (0, 8))
        for field in range(first, first + count * FIELD_BYTES, FIELD_BYTES):
            name = program.read("Q", field)
            tags = program.text(program.text(name + 1)[1])[0] if program.read("B", name) & HAS_TAG else ""
            yield Type(program, program.read("Q", field + 8)), {key: value.split(",") for key, value in re.findall(r'(\w+):"(.*?)"', tags)}
