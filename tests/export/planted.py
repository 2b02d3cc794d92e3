"""A capture with a secret in every string, payload, padding and address that the builder can write."""

from builder import CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_USER_DEFERRED, Stream, branch, counter, features
from builder.attr import SAMPLE_TYPE
from builder.kernel_records import KernelRecords
from builder.perf_records import PerfRecords
from builder.simpleperf_records import SimpleperfRecords

TEXT = "Secret"
BYTES = b"Secret!!"
WORD = int.from_bytes(BYTES, "little")
# Addresses have these bytes in their middle.
USER = 0x7f5ec4e70000
KERNEL = 0xffff5ec4e7000000
PATTERNS = [b"Secret", b"terceS", b"\x5e\xc4\xe7", b"\xe7\xc4\x5e"]


class Spy:
    """Notes which of the capture's methods are used."""

    def __init__(self, capture):
        self.capture = capture
        self.used = set()

    def __getattr__(self, name):
        self.used.add(name)
        return getattr(self.capture, name)


def add_events(c):
    fields = " ".join(name for name in SAMPLE_TYPE if name != "weight_struct")
    hidden = {"config1": WORD, "config2": WORD, "sig_data": WORD, "config3": WORD, "size": 184, "tail": BYTES}
    c.event("cycles:Secret", sample_type=fields, read_format="id", sample_regs_user=1, sample_regs_intr=1, defer_callchain=1,
            branch_sample_type="any counters", **hidden)
    c.event("Secret:probe", type=2, config=316, sample_type="identifier ip tid time raw", **hidden)
    c.event("mem:Secret", type=5, sample_type="identifier ip tid time", **hidden)
    c.event("uprobe/Secret/", type=9, config=WORD, sample_type="identifier ip tid time weight", **hidden)
    c.attrs[-1].sample_type |= 1 << 40  # An unknown field, which here takes the weight's place.


def add_tasks(c):
    c.comm(7, 7, "Secret", exec=True, time=1)
    c.comm(7, 8, b"a\0Secret", time=1)
    c.mmap(-1, 0, KERNEL, -KERNEL, KERNEL + 0x100, "[kernel.kallsyms]Secret_text", mode="kernel")
    c.mmap(-1, 0, KERNEL + 0x800000, 0x1000, KERNEL, "/lib/Secret.ko", mode="kernel")
    c.ksymbol(KERNEL + 0x900000, 0x100, "bpf_prog_Secret")
    c.mmap2(7, 7, USER, 0x1000, 0, "/home/Secret/app", ino=WORD, ino_generation=WORD, time=2)
    c.mmap2(7, 7, USER + 0x1000, 0x1000, 0, b"/a\0Secret", build_id="ab" * 20, time=2)
    for n, name in enumerate(["[anon:Secret]", "//anon", "[vdso]", "/SYSVSecret", "[stack:Secret]", "anon_inode:Secret"], 2):
        c.mmap(7, 7, USER + 0x1000 * n, 0x1000, USER, name, time=2)
    c.mmap2(7, 7, USER + 0xf000, 0x1000, 0, "/unused/Secret", time=2)
    c.fork(9, 7, 9, 7, time=3)
    c.build_id("cd" * 20, "/home/Secret/app")
    c.build_id("ef" * 20, "/boot/Secret/vmlinux", mode="kernel")
    c.header_build_id("12" * 20, "/lib/Secret.ko", mode="kernel")


def add_samples(c):
    user = [USER + 0x1000 * n + 16 for n in range(8)] + [WORD]
    kernel = [CONTEXT_KERNEL, KERNEL + 0x200, KERNEL + 0x800010, KERNEL + 0x900010, (1 << 64) - 0x10000]
    words = dict.fromkeys("addr transaction phys_addr cgroup data_page_size code_page_size".split(), WORD)
    blobs = dict.fromkeys("raw stack_user aux junk".split(), BYTES)
    branches = [branch(USER + 8, KERNEL + 0x300, WORD, cycles=5), branch(WORD, WORD)]
    for n, chain in enumerate([[CONTEXT_USER, *user], [CONTEXT_USER_DEFERRED, WORD], []]):
        c.sample(ip=kernel[1], pid=9, time=10 + n, period=1, mode="kernel", callchain=kernel + chain, read=[counter(n + 1, 100)],
                 branch_stack=branches, regs_user=[WORD], regs_intr=[WORD], simd=([[WORD]], []), **words, **blobs)
    c.callchain_deferred(WORD, user, pid=9, time=13)
    c.callchain(9, 9, 0, 12, user, user)
    for event in c.attrs[1:]:
        c.sample(event, ip=WORD, pid=9, time=20, raw=BYTES, weight=WORD)
    c.sample(c.attrs[1], id=999, ip=WORD, pid=9, time=21, raw=BYTES * 99)


def add_other_records(c):
    c.lost(100, 1)
    c.lost_samples(1)
    c.throttle(30, 100, 1)
    c.unthrottle(31, 100, 1)
    c.switch(pid=9, time=32)
    c.switch_cpu_wide(7, 7, pid=9, time=33)
    c.exit(9, 7, 9, 7, time=34)
    c.read(9, 9, [counter(WORD, 100)])
    c.aux(WORD, WORD)
    c.itrace_start(7, 7)
    c.namespaces(9, 9, [(WORD, WORD)])
    c.bpf_event(1, 1, BYTES)
    c.cgroup(WORD, TEXT)
    c.text_poke(KERNEL, BYTES, BYTES)
    c.aux_output_hw_id(WORD)
    c.header_event_type(5, TEXT)
    c.header_tracing_data(BYTES)
    c.header_feature(3, c.string(TEXT))
    c.header_attr(c.attrs[3])
    c.finished_round()
    c.finished_init()
    c.id_index([(100, WORD, WORD, WORD)])
    c.auxtrace_info(1, [WORD])
    c.auxtrace(BYTES, reference=WORD)
    c.auxtrace_error(1, 1, 0, 9, 9, USER, TEXT)
    c.thread_map([(9, TEXT)])
    c.cpu_map([0])
    c.stat_config([(0, WORD)])
    c.stat(100, 0, 0, WORD, WORD, WORD)
    c.stat_round(0, WORD)
    c.event_update(100, unit=TEXT)
    c.event_update(300, name=TEXT)
    c.time_conv(WORD, WORD, WORD)
    c.bpf_metadata(TEXT, {TEXT: TEXT})
    c.schedstat_cpu(WORD, 0, 17, [0] * 6, [WORD] * 3)
    c.schedstat_domain(WORD, 0, 17, 0, [0] * 45)
    c.kernel_symbol(f"{KERNEL:x} T Secret\n")
    c.dso(2, 0, USER, TEXT)
    c.symbol(USER, 1, 0, TEXT)
    c.event_id([(0, 101)])
    c.unwinding_result(12, 1, 1, USER, USER, USER, registers={0: WORD}, stack=BYTES)
    c.tracing_data(BYTES)
    c.debug(1, TEXT)
    for unknown in 23, 60, 87, 200, 40000:
        c.record(unknown, BYTES)
    c.record(68, BYTES)


def add_features(c):
    for number in set(range(1, 256)) - {2, 12, 18, 24, 27}:
        c.feature(number, c.string(TEXT))
    c.feature(7, c.u32(2, 2) + BYTES)
    c.feature(128, features.file_entry(c, "/home/Secret/app", 2, 0, [(0, 4096, TEXT)]))
    before = Stream(c.byte_order, c.attrs)
    before.comm(6, 6, "SecretEarly")
    before.mmap(7, 7, USER - 0x1000, 0x1000, 0, "/early/Secret")
    c.feature(134, before.lay_out(0))
    c.sample(c.attrs[2], ip=USER - 8, pid=9, time=22)


def fill(capture):
    c = Spy(capture)
    for add in add_events, add_tasks, add_samples, add_other_records, add_features:
        add(c)
    methods = {name for kind in (KernelRecords, PerfRecords, SimpleperfRecords) for name in vars(kind) if name[0] != "_"}
    missing = methods - c.used - {"kernel_record", "build_id_entry", "cpu_map_data"}
    assert not missing, f"plant a secret in these records too: {missing}"


def found_in(path):
    with open(path, "rb") as file:
        data = file.read()
    return [(pattern, hex(data.find(pattern))) for pattern in PATTERNS if pattern in data]
