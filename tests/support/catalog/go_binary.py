"""Reading the struct types of a Go program from the descriptors that the compiler leaves in it for reflection.

The layouts are those of Go's `internal/abi` package, for 64-bit little-endian Linux.
"""

import re
import struct
from typing import NamedTuple

# Types of ELF sections.
_RELOCATIONS, _ZEROS = 4, 8
# Kinds of Go types.
_POINTER, _SLICE, _STRUCT = 22, 23, 25
# Every descriptor starts with this many bytes. What follows depends on its kind.
_HEADER = 48
_HAS_PACKAGE = 1


class Field(NamedTuple):
    """A field with a JSON tag. The name is empty for an inlined struct."""

    name: str
    # The address of the struct that the field holds, through any pointers and slices, or None.
    struct: int | None


class _Section(NamedTuple):
    """A section of an ELF file, and the address at which it is loaded."""

    name: bytes
    type: int
    address: int
    data: bytes


def _sections(file):
    """Yield the sections of an ELF file.

    pyelftools can't be used: in conda-forge's programs the first header, which should be empty, is overwritten.
    """
    (table,) = struct.unpack_from("<Q", file, 40)
    size, count, names_index = struct.unpack_from("<HHH", file, 58)
    headers = [struct.unpack_from("<IIQQQQ", file, table + index * size) for index in range(count)]
    names = headers[names_index][4]
    for name, section_type, _, address, offset, length in headers[1:]:
        if section_type != _ZEROS:
            text = file[names + name : file.index(0, names + name)]
            yield _Section(text, section_type, address, file[offset : offset + length])


def constants(path):
    """Return the read-only data of a program, which holds its string constants."""
    return next(section.data for section in _sections(path.read_bytes()) if section.name == b".rodata")


class GoProgram:
    """The types of one executable. A type is identified by the address of its descriptor."""

    def __init__(self, path):
        file = path.read_bytes()
        sections = [section for section in _sections(file) if section.address]
        self._memory = bytearray(max(section.address + len(section.data) for section in sections))
        for section in sections:
            self._memory[section.address : section.address + len(section.data)] = section.data
        # In a position-independent executable, the loader fills in the pointers.
        for section in sections:
            if section.type == _RELOCATIONS:
                for address, _, addend in struct.iter_unpack("<QQq", section.data):
                    if addend:
                        struct.pack_into("<q", self._memory, address, addend)
        links = next(section for section in sections if section.name.endswith(b".typelink"))
        self._offsets = [offset for (offset,) in struct.iter_unpack("<i", links.data)]
        self._base, self._has_varint_lengths = self._find_base(links.address)

    def _find_base(self, links_address):
        """Return the address from which types and names are counted, and how the length of a name is written.

        The runtime keeps that address a few words before its slice of the type links; how many depends on the version
        of Go. The links are sorted by name, so the right address is the one that makes the first a pointer type.
        """
        count = len(self._offsets)
        links = self._memory.rindex(struct.pack("<QQQ", links_address, count, count))
        for words in range(1, 16):
            base = self._read("<Q", links - 8 * words)
            first = base + self._offsets[0]
            if first + _HEADER < len(self._memory) and self._kind(first) == _POINTER:
                name = base + self._read("<i", first + 40)
                # Before Go 1.17, a length took two bytes.
                if (star := self._memory[name : name + 4].find(b"*", 2)) > 0:
                    return base, star == 2
        raise ValueError("the program's type descriptors were not found")

    def structs(self):
        """Yield the address of each named struct to which the program has a pointer type."""
        for offset in self._offsets:
            if self._kind(self._base + offset) == _POINTER:
                address = self._read("<Q", self._base + offset + _HEADER)
                if self._kind(address) == _STRUCT and self.package(address):
                    yield address

    def name(self, address):
        """Return a type's name, without its package."""
        return self._string(self._base + self._read("<i", address + 40) + 1)[0].rpartition(".")[2]

    def package(self, address):
        """Return the import path of a struct's package, or an empty string if the struct has no name."""
        offset = self._read("<i", address + _HEADER + 32) if self._memory[address + 20] & _HAS_PACKAGE else 0
        return self._string(self._base + offset + 1)[0].rpartition("/vendor/")[2] if offset else ""

    def fields(self, address):
        """Yield the fields of a struct that are in its JSON."""
        first, count = struct.unpack_from("<QQ", self._memory, address + _HEADER + 8)
        for index in range(count):
            name_address, held = struct.unpack_from("<QQ", self._memory, first + 24 * index)
            _, end = self._string(name_address + 1)
            has_tag = self._memory[name_address] & 2
            tag = re.search(r'json:"([^",]*)', self._string(end)[0]) if has_tag else None
            while self._kind(held) in (_POINTER, _SLICE):
                held = self._read("<Q", held + _HEADER)
            if tag and tag[1] != "-":
                yield Field(tag[1], held if self._kind(held) == _STRUCT else None)

    def _kind(self, address):
        return self._memory[address + 23] & 31

    def _string(self, address):
        """Return the string whose length is written at an address, and the address after it."""
        first, second = self._memory[address : address + 2]
        if not self._has_varint_lengths:
            start, length = address + 2, first << 8 | second
        elif first < 128:
            start, length = address + 1, first
        else:
            start, length = address + 2, first - 128 | second << 7
        return self._memory[start : start + length].decode(), start + length

    def _read(self, layout, address):
        return struct.unpack_from(layout, self._memory, address)[0]
