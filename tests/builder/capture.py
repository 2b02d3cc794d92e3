"""The container around the records."""

from pathlib import Path

from . import common_features as numbers
from .attr import Attr
from .common_features import CommonFeatures
from .perf_records import AUXTRACE
from .stream import Stream
from .wire import pad

MAGIC = int.from_bytes(b"PERFILE2", "little")
PIPE_END_MARKER = 32


class Capture(Stream, CommonFeatures):
    """The options are also attributes, which may be changed until write().

    form            "file", "pipe" or "directory"; the last has a data.N for each call of part()
    word_size       the bits in the writer's long, which shape the feature bitmap
    header_size     72 for an early file, which has no features
    legacy_magic    PERFFILE in place of PERFILE2
    attrs_last      attrs and IDs behind the data and the features
    killed          as a killed recorder leaves it: data size 0, and a bitmap but no features
    index_count     False for simpleperf's AUXTRACE index, which has no count
    """

    def __init__(self, form="file", byte_order=None, *, word_size=64, header_size=104, legacy_magic=False, attrs_last=False,
                 killed=False, index_count=True):
        super().__init__(byte_order)
        self.form = form
        self.word_size = word_size
        self.header_size = header_size
        self.legacy_magic = legacy_magic
        self.attrs_last = attrs_last
        self.killed = killed
        self.index_count = index_count
        self.features = {}
        self.build_ids = []
        self.parts = []
        self.written = False

    def event(self, name=None, ids=None, **fields):
        """Adds an Attr, by default with the ID 100 for the first, 200 for the second and so on."""
        self.attrs.append(Attr(name, [100 * (len(self.attrs) + 1)] if ids is None else ids, **fields))
        return self.attrs[-1]

    def part(self):
        """A new data.N file of a directory capture."""
        self.parts.append(Stream(self.byte_order, self.attrs))
        return self.parts[-1]

    def write(self, path):
        path = Path(path)
        if self.form == "directory":
            path.mkdir(exist_ok=True)
            for number, part in enumerate(self.parts):
                (path / f"data.{number}").write_bytes(part.lay_out(0))
            path /= "data"
        path.write_bytes(self.encode())
        self.written = True

    def encode(self):
        return {"file": self.encode_file, "directory": self.encode_file, "pipe": self.encode_pipe}[self.form]()

    def magic(self):
        return b"PERFFILE" if self.legacy_magic else self.u64(MAGIC)

    def all_features(self):
        """Those that were set, and those that follow from the rest of the capture, in order."""
        implied = {}
        if self.attrs and all(attr.name is not None for attr in self.attrs):
            implied[numbers.EVENT_DESC] = self.event_desc()
        if any(stream.compressor for stream in [self, *self.parts]):
            implied[numbers.COMPRESSED] = self.u32(0, 1, 3, 1, 1 << 20)
        if self.form == "directory":
            implied[numbers.DIR_FORMAT] = self.u64(1)
        if self.form != "pipe":
            implied.update(self.file_features())
        return {number: data for number, data in sorted({**implied, **self.features}.items()) if data is not None}

    def file_features(self):
        features = {}
        if self.build_ids:
            entries = (self.build_id_entry(build_id, name, type=0, multiple=64, **more) for build_id, name, more in self.build_ids)
            features[numbers.BUILD_ID] = b"".join(entries)
        index = [self.u64(record.offset, 48) for record in self.records if record.type == AUXTRACE]
        if index:
            features[numbers.AUXTRACE_INDEX] = (self.u64(len(index)) if self.index_count else b"") + b"".join(index)
        return features

    def encode_pipe(self):
        head = Stream(self.byte_order)
        for attr in self.attrs:
            head.header_attr(attr)
        features = self.all_features()
        tracing_data = features.pop(numbers.TRACING_DATA, None)
        for number, data in features.items():
            head.header_feature(number, pad(data))
        if features:
            head.header_feature(PIPE_END_MARKER)
        if tracing_data is not None:
            head.header_tracing_data(tracing_data)
        for build_id, name, more in self.build_ids:
            head.header_build_id(build_id, name, **more)
        data = self.magic() + self.u64(16) + head.lay_out(16)
        return data + self.lay_out(len(data))

    def encode_attrs(self, offset):
        """The ID arrays and then the attr slots, for this file offset; also the header's three words on them."""
        ids = b""
        slots = b""
        space = max((attr.size for attr in self.attrs), default=128)
        for attr in self.attrs:
            slots += attr.encode(self).ljust(space, b"\0") + self.u64(offset + len(ids), 8 * len(attr.ids))
            ids += self.u64(*attr.ids)
        return ids + slots, self.u64(space + 16, offset + len(ids), len(slots))

    def encode_features(self, features, offset):
        table = b""
        offset += 16 * len(features)
        for data in features.values():
            table += self.u64(offset, len(data))
            offset += len(data)
        return table + b"".join(features.values())

    def encode_bitmap(self, features):
        bits = sum(1 << number for number in features)
        words = [bits >> shift & (1 << self.word_size) - 1 for shift in range(0, 256, self.word_size)]
        return self.u64(*words) if self.word_size == 64 else self.u32(*words)

    def encode_file(self):
        attrs, attr_words = self.encode_attrs(self.header_size)
        body = b"" if self.attrs_last else attrs
        data_offset = self.header_size + len(body)
        data = self.lay_out(data_offset)
        body += data
        features = self.all_features() if self.header_size > 72 else {}
        if not self.killed:
            body += self.encode_features(features, data_offset + len(data))
        if self.attrs_last:
            attrs, attr_words = self.encode_attrs(self.header_size + len(body))
            body += attrs
        header = self.magic() + self.u64(self.header_size) + attr_words
        header += self.u64(data_offset, 0 if self.killed else len(data), 0, 0) + self.encode_bitmap(features)
        return header.ljust(self.header_size, b"\0")[:self.header_size] + body
