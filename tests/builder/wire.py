"""Values to bytes."""

import os
import struct


def to_bytes(text):
    return text.encode("utf-8", "surrogateescape") if isinstance(text, str) else bytes(text)


def pad(data, multiple=8):
    return data + bytes(-len(data) % multiple)


def cstring(text, multiple=8):
    """Text, a NUL, and zeros up to the multiple."""
    return pad(to_bytes(text) + b"\0", multiple)


def fixed(text, size):
    """A char array of exactly this size."""
    data = to_bytes(text)
    if len(data) > size:
        raise ValueError(f"{text!r} does not fit {size} bytes")
    return data.ljust(size, b"\0")


def mask(value, names):
    """A bit mask from a number, or from names ("ip tid") whose bits are their places in `names`."""
    if isinstance(value, int):
        return value
    return sum(1 << names.index(name) for name in set(value.split()))


class Wire:
    """One byte order: "little" or "big". The default is $BYTE_ORDER, or else little."""

    def __init__(self, byte_order=None):
        self.byte_order = byte_order or os.environ.get("BYTE_ORDER") or "little"
        self.prefix = {"little": "<", "big": ">"}[self.byte_order]

    def pack(self, layout, *values):
        """struct.pack, with no alignment."""
        return struct.pack(self.prefix + layout, *values)

    def u32(self, *values):
        """Negative values wrap, as the pid -1 does."""
        return self.pack(f"{len(values)}I", *(v + (1 << 32) if v < 0 else v for v in values))

    def u64(self, *values):
        return self.pack(f"{len(values)}Q", *(v + (1 << 64) if v < 0 else v for v in values))

    def bitfields(self, widths, values):
        """A u64 of C bitfields. Big-endian compilers fill it from the top."""
        unknown = set(values) - set(widths)
        if unknown:
            raise ValueError(f"no such bitfield: {sorted(unknown)}")
        word = 0
        position = 0
        for name, width in widths.items():
            value = int(values.get(name, 0))
            if value >> width:
                raise ValueError(f"{name}={value} does not fit {width} bits")
            word |= value << (position if self.byte_order == "little" else 64 - position - width)
            position += width
        return self.u64(word)

    def string(self, text, multiple=64):
        """A string as features store it: the padded length, then the text."""
        data = cstring(text, multiple)
        return self.u32(len(data)) + data

    def strings(self, texts):
        return self.u32(len(texts)) + b"".join(self.string(text) for text in texts)
