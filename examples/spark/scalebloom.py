"""As much of libscalebloom, through ctypes, as the example needs."""

import ctypes
import os
import weakref
from array import array
from ctypes import byref, c_char_p, c_double, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from itertools import accumulate

library = ctypes.CDLL("libscalebloom.so.1")
library.scalebloom_strerror.restype = c_char_p
library.scalebloom_has_packed.restype = c_size_t
library.scalebloom_free.restype = None
SCHEME_TABLE = 5


class Options(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("hasher", c_void_p),
        ("allocator", c_void_p),
        ("max_bytes", c_size_t),
        ("growth", c_double),
        ("tightening", c_double),
        ("seed", c_uint64),
        ("scheme", c_uint32),
        ("shards", c_uint32),
        ("kernel", c_uint32),
        ("flags", c_uint32),
    ]


class Error(ctypes.Structure):
    _fields_ = [("code", c_int), ("system_errno", c_int), ("message", ctypes.c_char * 248)]


def call(name: str, *arguments: object) -> None:
    """Calls a function whose last parameter is the error."""
    error = Error()
    if library["scalebloom_" + name](*arguments, byref(error)):
        raise RuntimeError(error.message.decode(errors="replace"))


def pack(keys: list[bytes]) -> tuple[bytes, object, c_size_t]:
    offsets = array("Q", accumulate(map(len, keys), initial=0))
    return b"".join(keys), (c_uint64 * len(offsets)).from_buffer(offsets), c_size_t(len(keys))


class Filter:
    def __init__(self, constructor: str, *arguments: object) -> None:
        self.handle = c_void_p()
        call(constructor, byref(self.handle), *arguments)
        weakref.finalize(self, library.scalebloom_free, self.handle)

    @staticmethod
    def create(n: int, epsilon: float, shards: int) -> "Filter":
        options = Options(size=ctypes.sizeof(Options), scheme=SCHEME_TABLE, shards=shards)
        return Filter("create", c_uint64(n), c_double(epsilon), byref(options))

    @staticmethod
    def from_bytes(data: bytes) -> "Filter":
        return Filter("from_bytes", data, c_size_t(len(data)), 0, None)

    def to_bytes(self) -> bytes:
        size = c_size_t()
        call("to_bytes", self.handle, 0, None, size, byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        call("to_bytes", self.handle, 0, buffer, size, byref(size))
        return buffer.raw

    def save(self, path: str) -> None:
        call("save", self.handle, os.fsencode(path), 0)

    def add(self, keys: list[bytes]) -> None:
        status = library.scalebloom_add_packed(self.handle, *pack(keys), None, None)
        if status:
            raise RuntimeError(library.scalebloom_strerror(status).decode())

    def has(self, keys: list[bytes]) -> bytes:
        """One byte for each key: 1 if it is probably held, else 0."""
        found = ctypes.create_string_buffer(len(keys))
        library.scalebloom_has_packed(self.handle, *pack(keys), found)
        return found.raw

    def merge(self, other: "Filter") -> None:
        call("merge", self.handle, other.handle, c_double(0))
