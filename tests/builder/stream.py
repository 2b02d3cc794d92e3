"""A run of records: a data section, a pipe, or one data.N file."""

from contextlib import contextmanager
from dataclasses import dataclass

from .kernel_records import KernelRecords
from .perf_records import PerfRecords
from .simpleperf_records import SimpleperfRecords
from .wire import Wire, pad
from .zstd import Compressor

COMPRESSED = 81
COMPRESSED2 = 83
SIMPLEPERF_BASE = 32768
SPLIT = 32772
SPLIT_END = 32773


@dataclass(eq=False)
class Record:
    type: int
    data: bytes  # The header, the body and any payload behind them.
    offset: int = None  # In its file, once written; stays None inside compressed and split records.


def pieces(data, size):
    return [data[start:start + size] for start in range(0, len(data), size)]


class Stream(Wire, KernelRecords, PerfRecords, SimpleperfRecords):
    """Each record method appends a Record and returns it."""

    def __init__(self, byte_order=None, attrs=None):
        super().__init__(byte_order)
        self.attrs = [] if attrs is None else attrs
        self.records = []
        self.compressor = None

    def raw(self, data, type=None):
        """Any bytes at all, such as damage."""
        self.records.append(Record(type, data))
        return self.records[-1]

    def record(self, type, body=b"", misc=0, payload=b"", size=None):
        """A record of any type. `payload` follows outside header.size; `size` overrides header.size."""
        if size is None:
            size = 8 + len(body)
        if type >= SIMPLEPERF_BASE:
            misc, size = divmod(size, 1 << 16)
        return self.raw(self.pack("IHH", type, misc, size) + body + payload, type)

    @contextmanager
    def diverted(self):
        """Collects the records made inside the block, leaving them out of the stream."""
        outer = self.records
        self.records = []
        try:
            yield self.records
        finally:
            self.records = outer

    @contextmanager
    def compressed(self, type=COMPRESSED, every=32768):
        """Compresses the block's records into one record for `every` bytes, even where that cuts a record."""
        with self.diverted() as inner:
            yield
        self.compressor = self.compressor or Compressor()
        for piece in pieces(b"".join(record.data for record in inner), every):
            data = self.compressor.flush(piece)
            self.record(type, self.u64(len(data)) + pad(data) if type == COMPRESSED2 else data)

    @contextmanager
    def split(self, every=65527):
        """Stores each of the block's records as simpleperf's SPLIT pieces and a SPLIT_END."""
        with self.diverted() as inner:
            yield
        for record in inner:
            for piece in pieces(record.data, every):
                self.record(SPLIT, piece)
            self.record(SPLIT_END)

    def lay_out(self, offset):
        """The records' bytes, for a place at this file offset."""
        for record in self.records:
            record.offset = offset
            offset += len(record.data)
        return b"".join(record.data for record in self.records)
