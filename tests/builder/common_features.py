"""The features that most captures have. Any other is feature(NUMBER, BYTES)."""

from .wire import cstring

TRACING_DATA = 1
BUILD_ID = 2
EVENT_DESC = 12
AUXTRACE_INDEX = 18
DIR_FORMAT = 24
COMPRESSED = 27


class CommonFeatures:
    def feature(self, number, data=b""):
        """Sets a feature's bytes. None leaves out one that the capture would add by itself."""
        self.features[number] = data

    def build_id(self, build_id, name, **more):
        """Adds an entry (mode, pid, sized) to the table or, in a pipe, a type 67 record ahead of the data."""
        self.build_ids.append((build_id, name, more))

    def hostname(self, text):
        self.feature(3, self.string(text))

    def osrelease(self, text):
        self.feature(4, self.string(text))

    def version(self, text):
        self.feature(5, self.string(text))

    def arch(self, text):
        self.feature(6, self.string(text))

    def nrcpus(self, available, online):
        self.feature(7, self.u32(available, online))

    def cmdline(self, *words):
        self.feature(11, self.strings(words))

    def sample_time(self, first, last):
        self.feature(21, self.u64(first, last))

    def clock_data(self, clockid, wall_ns, clock_ns):
        self.feature(29, self.u32(1, clockid) + self.u64(wall_ns, clock_ns))

    def meta_info(self, **pairs):
        self.feature(129, b"".join(cstring(key, 1) + cstring(value, 1) for key, value in pairs.items()))

    def event_desc(self):
        """The bytes of EVENT_DESC, which a capture adds by itself if every event has a name."""
        size = max(attr.size for attr in self.attrs)
        data = self.u32(len(self.attrs), size)
        for attr in self.attrs:
            data += attr.encode(self).ljust(size, b"\0") + self.u32(len(attr.ids)) + self.string(attr.name) + self.u64(*attr.ids)
        return data
