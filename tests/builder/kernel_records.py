"""Records that the kernel writes: types 1 to 22.

Every method also takes the keywords of kernel_record().
"""

from .sample import SAMPLE_ORDER, TRAILER_ORDER, encode_fields, encode_read
from .wire import cstring, fixed, pad

MODES = ["unknown", "kernel", "user", "hypervisor", "guest_kernel", "guest_user"]
MISC_13 = 1 << 13
MISC_14 = 1 << 14


class KernelRecords:
    def kernel_record(self, type, body, *, event=None, mode="user", misc=0, trailer=True, junk=b"", sample_id=None,
                      flags=0, **values):
        """Appends the trailer of `event` (by default the first), filled from pid, tid, time, cpu, id and stream_id.

        sample_id   trailer values that differ from the body's
        trailer     False for none; "zero" for the zero-filled one of a record that perf synthesized
        junk        bytes behind the trailer
        misc, flags are both added to the mode; the methods use the second
        """
        attr = event or (self.attrs[0] if self.attrs else None)
        if trailer and attr and attr.flags["sample_id_all"]:
            data = encode_fields(self, attr, TRAILER_ORDER, {**values, **(sample_id or {})})
            body += bytes(len(data)) if trailer == "zero" else data
        return self.record(type, body + junk, MODES.index(mode) | misc | flags)

    def sample(self, event=None, *, mode="user", misc=0, junk=b"", **values):
        """Takes each field by its sample_type name, and the OTHER_KEYS of sample.py."""
        body = encode_fields(self, event or self.attrs[0], SAMPLE_ORDER, values)
        return self.record(9, body + junk, MODES.index(mode) | misc)

    def mmap(self, pid, tid, addr, length, pgoff, filename, data=False, **more):
        body = self.u32(pid, tid) + self.u64(addr, length, pgoff) + cstring(filename)
        return self.kernel_record(1, body, flags=MISC_13 * data, pid=pid, tid=tid, **more)

    def mmap2(self, pid, tid, addr, length, pgoff, filename, *, maj=0, min=0, ino=0, ino_generation=0, build_id=None,
              prot=5, flags=2, data=False, **more):
        """`build_id` is hex text, and takes the place of the device and inode."""
        if build_id is None:
            identity = self.u32(maj, min) + self.u64(ino, ino_generation)
        else:
            identity = self.pack("B3x", len(build_id) // 2) + fixed(bytes.fromhex(build_id), 20)
        body = self.u32(pid, tid) + self.u64(addr, length, pgoff) + identity + self.u32(prot, flags) + cstring(filename)
        misc = MISC_13 * data | MISC_14 * (build_id is not None)
        return self.kernel_record(10, body, flags=misc, pid=pid, tid=tid, **more)

    def lost(self, id, lost, **more):
        return self.kernel_record(2, self.u64(id, lost), **more)

    def comm(self, pid, tid, comm, exec=False, **more):
        return self.kernel_record(3, self.u32(pid, tid) + cstring(comm), flags=MISC_13 * exec, pid=pid, tid=tid, **more)

    def exit(self, pid, ppid, tid, ptid, time=0, **more):
        body = self.u32(pid, ppid, tid, ptid) + self.u64(time)
        return self.kernel_record(4, body, pid=pid, tid=tid, time=time, **more)

    def fork(self, pid, ppid, tid, ptid, time=0, synthesized=False, **more):
        """The trailer names the parent, which is what was running."""
        body = self.u32(pid, ppid, tid, ptid) + self.u64(time)
        return self.kernel_record(7, body, flags=MISC_13 * synthesized, pid=ppid, tid=ptid, time=time, **more)

    def throttle(self, time, id, stream_id, **more):
        return self.kernel_record(5, self.u64(time, id, stream_id), time=time, id=id, stream_id=stream_id, **more)

    def unthrottle(self, time, id, stream_id, **more):
        return self.kernel_record(6, self.u64(time, id, stream_id), time=time, id=id, stream_id=stream_id, **more)

    def read(self, pid, tid, counters, time_enabled=0, time_running=0, event=None, **more):
        values = {"read": counters, "time_enabled": time_enabled, "time_running": time_running}
        body = self.u32(pid, tid) + encode_read(self, event or self.attrs[0], values)
        return self.kernel_record(8, body, event=event, pid=pid, tid=tid, **more)

    def aux(self, aux_offset, aux_size, flags=0, **more):
        return self.kernel_record(11, self.u64(aux_offset, aux_size, flags), **more)

    def itrace_start(self, pid, tid, **more):
        return self.kernel_record(12, self.u32(pid, tid), pid=pid, tid=tid, **more)

    def lost_samples(self, lost, **more):
        return self.kernel_record(13, self.u64(lost), **more)

    def switch(self, out=False, preempt=False, **more):
        return self.kernel_record(14, b"", flags=MISC_13 * out | MISC_14 * preempt, **more)

    def switch_cpu_wide(self, next_prev_pid, next_prev_tid, out=False, preempt=False, **more):
        body = self.u32(next_prev_pid, next_prev_tid)
        return self.kernel_record(15, body, flags=MISC_13 * out | MISC_14 * preempt, **more)

    def namespaces(self, pid, tid, links, **more):
        """`links` holds (device, inode) for net, uts, ipc, pid, user, mnt and cgroup."""
        body = self.u32(pid, tid) + self.u64(len(links), *(word for link in links for word in link))
        return self.kernel_record(16, body, pid=pid, tid=tid, **more)

    def ksymbol(self, addr, length, name, ksym_type=1, flags=0, **more):
        return self.kernel_record(17, self.pack("QIHH", addr, length, ksym_type, flags) + cstring(name), **more)

    def bpf_event(self, type, id, tag, flags=0, **more):
        return self.kernel_record(18, self.pack("HHI", type, flags, id) + fixed(tag, 8), **more)

    def cgroup(self, id, path, **more):
        return self.kernel_record(19, self.u64(id) + cstring(path), **more)

    def text_poke(self, addr, old, new, **more):
        return self.kernel_record(20, pad(self.pack("QHH", addr, len(old), len(new)) + old + new), **more)

    def aux_output_hw_id(self, hw_id, **more):
        return self.kernel_record(21, self.u64(hw_id), **more)

    def callchain_deferred(self, cookie, addresses, **more):
        return self.kernel_record(22, self.u64(cookie, len(addresses), *addresses), **more)
