"""Records of Android's simpleperf: types 32769 and up. SPLIT and SPLIT_END are in stream.py."""

from .sample import encode_stack_user
from .wire import cstring, pad, to_bytes


class SimpleperfRecords:
    def kernel_symbol(self, kallsyms):
        text = to_bytes(kallsyms)
        return self.record(32769, self.u32(len(text)) + pad(text))

    def dso(self, dso_type, dso_id, min_vaddr, name):
        return self.record(32770, self.u64(dso_type, dso_id, min_vaddr) + cstring(name))

    def symbol(self, addr, length, dso_id, name):
        return self.record(32771, self.u64(addr, length, dso_id) + cstring(name))

    def event_id(self, pairs):
        """`pairs` holds (attr index, ID)."""
        return self.record(32774, self.u64(len(pairs), *(word for pair in pairs for word in pair)))

    def callchain(self, pid, tid, chain_type, time, ips, sps):
        return self.record(32775, self.u32(pid, tid) + self.u64(chain_type, time, len(ips), *ips, *sps))

    def unwinding_result(self, time, used_time, error_code, error_addr, stack_start, stack_end, *, abi=2, registers=None,
                         stack=b"", ips=None, sps=()):
        """`registers` maps a register's number to its value. Older writers leave out the chain (ips=None)."""
        registers = dict(sorted((registers or {}).items()))
        body = self.u64(time, used_time, error_code, error_addr, stack_start, stack_end)
        body += self.u64(abi, sum(1 << number for number in registers), *registers.values())
        body += encode_stack_user(self, None, {"stack_user": stack})
        if ips is not None:
            body += self.u64(len(ips), *ips, *sps)
        return self.record(32776, body)

    def tracing_data(self, data, type=32777):
        """Old simpleperf gave this record perf's number, 66, though the data is inside header.size."""
        return self.record(type, self.u32(len(data)) + pad(data, 64))

    def debug(self, time, text):
        return self.record(32778, self.u64(time) + cstring(text))
