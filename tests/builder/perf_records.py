"""Records that the perf tool writes: types 64 to 86. Types 81 and 83 are in stream.py."""

from .kernel_records import MODES
from .wire import cstring, fixed, pad

AUXTRACE = 71
MISC_BUILD_ID_SIZE = 1 << 15


def flatten(rows):
    return [word for row in rows for word in row]


class PerfRecords:
    def header_attr(self, attr):
        return self.record(64, attr.encode(self) + self.u64(*attr.ids))

    def header_event_type(self, config, name):
        return self.record(65, self.u64(config) + cstring(name))

    def header_tracing_data(self, data, padded_header=False):
        return self.record(66, self.u32(len(pad(data))) + bytes(4 * padded_header), payload=pad(data))

    def build_id_entry(self, build_id, name, *, type, multiple, mode="user", pid=-1, sized=True):
        """The bytes of a table entry or a type 67 record. Without `sized` the ID counts as 20 bytes."""
        identity = fixed(bytes.fromhex(build_id), 20) + self.pack("B3x", len(build_id) // 2 * sized)
        body = self.u32(pid) + identity + cstring(name, multiple)
        if multiple == 1:
            body = pad(body)
        return self.pack("IHH", type, MODES.index(mode) | MISC_BUILD_ID_SIZE * sized, 8 + len(body)) + body

    def header_build_id(self, build_id, name, **more):
        return self.raw(self.build_id_entry(build_id, name, type=67, multiple=1, **more), 67)

    def finished_round(self):
        return self.record(68)

    def id_index(self, entries, guests=()):
        """`entries` holds (id, idx, cpu, tid); `guests`, if given, (machine_pid, vcpu) for each."""
        return self.record(69, self.u64(len(entries), *flatten(entries), *flatten(guests)))

    def auxtrace_info(self, type, words=()):
        return self.record(70, self.u32(type, 0) + self.u64(*words))

    def auxtrace(self, trace, *, offset=0, reference=0, idx=0, tid=-1, cpu=0):
        """The trace is stored as given; perf pads it to 8 bytes. A file lists these records in feature 18."""
        return self.record(AUXTRACE, self.u64(len(trace), offset, reference) + self.u32(idx, tid, cpu, 0), payload=trace)

    def auxtrace_error(self, type, code, cpu, pid, tid, ip, msg, fmt=1, time=0, machine_pid=0, vcpu=0):
        """Format 0 has no time; format 2 adds the guest's fields behind a message of full length."""
        body = self.u32(type, code, cpu, pid, tid, fmt) + self.u64(ip)
        if fmt >= 1:
            body += self.u64(time)
        body += fixed(msg, 64) + self.u32(machine_pid, vcpu) if fmt >= 2 else cstring(msg)
        return self.record(72, body)

    def thread_map(self, threads):
        """`threads` holds (pid, comm)."""
        return self.record(73, self.u64(len(threads)) + b"".join(self.u64(pid) + fixed(comm, 16) for pid, comm in threads))

    def cpu_map_data(self, cpus, encoding="list"):
        """`encoding` is "list", "mask32", "mask64" or "range". The CPU -1 means any."""
        if encoding == "list":
            return self.pack(f"HH{len(cpus)}h", 0, len(cpus), *cpus)
        if encoding == "range":
            real = [cpu for cpu in cpus if cpu >= 0]
            return self.pack("HBxHH", 2, -1 in cpus, min(real), max(real))
        bits = {"mask32": 32, "mask64": 64}[encoding]
        words = [0] * (max(cpus) // bits + 1)
        for cpu in cpus:
            words[cpu // bits] |= 1 << cpu % bits
        head = self.pack("HHH", 1, len(words), bits // 8)
        return head + (self.u32(*words) if bits == 32 else bytes(4) + self.u64(*words))

    def cpu_map(self, cpus, encoding="list"):
        return self.record(74, pad(self.cpu_map_data(cpus, encoding)))

    def stat_config(self, terms):
        """`terms` holds (tag, value)."""
        return self.record(75, self.u64(len(terms), *flatten(terms)))

    def stat(self, id, cpu, thread, val, ena, run):
        return self.record(76, self.u64(id) + self.u32(cpu, thread) + self.u64(val, ena, run))

    def stat_round(self, type, time):
        return self.record(77, self.u64(type, time))

    def event_update(self, id, *, unit=None, scale=None, name=None, cpus=None, encoding="list"):
        """Give exactly one of unit, scale, name and cpus."""
        if unit is not None:
            kind, data = 0, cstring(unit)
        elif scale is not None:
            kind, data = 1, self.pack("d", scale)
        elif name is not None:
            kind, data = 2, cstring(name)
        else:
            kind, data = 3, pad(self.cpu_map_data(cpus, encoding))
        return self.record(78, self.u64(kind, id) + data)

    def time_conv(self, shift, mult, zero, cycles=None, mask=0, cap_zero=0, cap_short=0):
        """Without `cycles` this is the older, 32-byte record."""
        later = b"" if cycles is None else self.pack("QQBB6x", cycles, mask, cap_zero, cap_short)
        return self.record(79, self.u64(shift, mult, zero) + later)

    def header_feature(self, number, data=b""):
        return self.record(80, self.u64(number) + data)

    def finished_init(self):
        return self.record(82)

    def bpf_metadata(self, prog_name, entries, name_size=512):
        """`entries` is a dict. The name has KSYM_NAME_LEN bytes, which is 256 or 512."""
        table = b"".join(fixed(key, 64) + fixed(value, 256) for key, value in entries.items())
        return self.record(84, fixed(prog_name, name_size) + self.u64(len(entries)) + table)

    def schedstat_cpu(self, timestamp, cpu, version, counts, times):
        """Six 32-bit counts, then three 64-bit values."""
        return self.record(85, self.pack("QIH2x", timestamp, cpu, version) + self.u32(*counts) + self.u64(*times))

    def schedstat_domain(self, timestamp, cpu, version, domain, counts):
        return self.record(86, pad(self.pack("QIHH", timestamp, cpu, version, domain) + self.u32(*counts)))
