"""EventHeader events, as user_events records them.

    e = Provider(Tracing(c), "App_L5K1")
    e.event("Hello", e.define("count", VALUE32) + e.define("text", ZSTRING8), e.pack("I", 7) + b"hi\\0")
"""

from .tracepoints import field
from .wire import Wire, to_bytes

(STRUCT, VALUE8, VALUE16, VALUE32, VALUE64, VALUE128, ZSTRING8, ZSTRING16, ZSTRING32, COUNTED8, COUNTED16, COUNTED32,
 BINARY) = range(1, 14)
FIXED_ARRAY = 0x20
COUNTED_ARRAY = 0x40

(DEFAULT, UNSIGNED, SIGNED, HEX, ERRNO, PID, TIME, BOOLEAN, FLOAT, HEX_BYTES, LATIN1, UTF, UTF_WITH_BOM, XML, JSON, UUID, PORT,
 IP_ADDRESS, OLD_IP_ADDRESS) = range(19)

METADATA = 1
ACTIVITY = 2

HEADER_FIELDS = [
    field("u8 eventheader_flags", 8, 1), field("u8 version", 9, 1), field("u16 id", 10, 2), field("u16 tag", 12, 2),
    field("u8 opcode", 14, 1), field("u8 level", 15, 1),
]


class Provider(Wire):
    """One tracepoint. Its events have a byte order of their own, by default the capture's."""

    def __init__(self, tracing, name="App_L5K1", byte_order=None):
        super().__init__(byte_order or tracing.capture.byte_order)
        self.tracing = tracing
        self.attr = tracing.event("user_events:" + name, *HEADER_FIELDS)

    def define(self, name, encoding, format=DEFAULT, tag=0, count=None):
        """A field's definition. A struct's format is the number of its members; a count makes a fixed array."""
        if count is not None:
            encoding |= FIXED_ARRAY
        data = bytes([encoding | 0x80, format | 0x80 * bool(tag)]) if format or tag else bytes([encoding])
        return to_bytes(name) + b"\0" + data + (self.pack("H", tag) if tag else b"") + (b"" if count is None else self.pack("H", count))

    def wide(self, text, unit):
        """UTF-16 or UTF-32, for a unit of 2 or 4."""
        return text.encode(f"utf-{8 * unit}-{self.byte_order[0]}e", "surrogatepass")

    def counted(self, data, unit=1):
        return self.pack("H", len(data) // unit) + data

    def encode(self, name, definitions=b"", payload=b"", *, extensions=(), id=0, version=0, tag=0, opcode=0, level=5):
        """An event whose name is None has no metadata. An extension is (kind, data)."""
        blocks = [*extensions] + ([] if name is None else [(METADATA, to_bytes(name) + b"\0" + definitions)])
        flags = 1 | 2 * (self.byte_order == "little") | 4 * bool(blocks)
        data = self.pack("BBHHBB", flags, version, id, tag, opcode, level)
        for number, (kind, block) in enumerate(blocks, 1):
            data += self.pack("HH", len(block), kind | 0x8000 * (number < len(blocks))) + block
        return data + payload

    def event(self, *parts, **header):
        return self.tracing.sample(self.encode(*parts, **header), self.attr)

    def values(self, *fields):
        """An event with a field for each (name, encoding, format, bytes)."""
        return self.event("E", b"".join(self.define(*each[:3]) for each in fields), b"".join(each[3] for each in fields))
