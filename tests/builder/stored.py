"""Reads back how a file is stored, for what the tree does not show: the outer records and the offsets."""

import ctypes
import struct
from pathlib import Path

from .zstd import Buffer

AUXTRACE = 71
COMPRESSED = (81, 83)


class StoredFile:
    def __init__(self, path):
        self.data = Path(path).read_bytes()
        self.prefix = "<" if self.data[:1] == b"P" else ">"
        self.features = {}
        self.start, size = (16, 0) if self.words(8, 1) == (16,) else self.words(40, 2)
        self.end = min(self.start + size, len(self.data)) if size else len(self.data)
        if size and self.end < len(self.data):
            bitmap = self.words(72, 4)
            numbers = [number for number in range(256) if bitmap[number // 64] >> number % 64 & 1]
            self.features = {number: self.words(self.end + 16 * slot, 2) for slot, number in enumerate(numbers)}

    def words(self, offset, count):
        return struct.unpack_from(f"{self.prefix}{count}Q", self.data, offset)

    def records(self):
        """(offset, type, size) of each whole record."""
        offset = self.start
        while offset + 8 <= self.end:
            type, misc, size = struct.unpack_from(self.prefix + "IHH", self.data, offset)
            size += misc << 16 if type >= 32768 else 0
            if size < 8 or offset + size > self.end:
                return
            yield offset, type, size
            offset += size + (self.words(offset + 8, 1)[0] if type == AUXTRACE else 0)

    def types(self):
        return sorted({type for _, type, _ in self.records()})

    def index_is_right(self):
        """Whether the AUXTRACE index lists exactly the AUXTRACE records."""
        offset, size = self.features.get(18, (0, 0))
        listed = self.words(offset + size % 16, size // 16 * 2)[::2]
        return list(listed) == [offset for offset, type, _ in self.records() if type == AUXTRACE]

    def expansions(self):
        """For each compressed record, how many bytes it expands to, and whether it ends a zstd frame."""
        library = ctypes.CDLL("libzstd.so.1")
        library.ZSTD_createDStream.restype = ctypes.c_void_p
        stream = ctypes.c_void_p(library.ZSTD_createDStream())
        target = ctypes.create_string_buffer(1 << 22)
        for offset, type, size in self.records():
            if type in COMPRESSED:
                start, size = (offset + 16, self.words(offset + 8, 1)[0]) if type == 83 else (offset + 8, size - 8)
                source = ctypes.create_string_buffer(self.data[start:start + size], size)
                reading = Buffer(ctypes.addressof(source), size, 0)
                writing = Buffer(ctypes.addressof(target), len(target), 0)
                status = library.ZSTD_decompressStream(stream, ctypes.byref(writing), ctypes.byref(reading))
                yield writing.position, status == 0
