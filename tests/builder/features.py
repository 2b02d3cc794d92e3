"""The features beyond common_features.py. Each function returns bytes for c.feature()."""

from .wire import cstring, fixed, to_bytes


def counted(c, items):
    return c.u32(len(items)) + b"".join(items)


def sized(c, data):
    return c.u32(len(data)) + data


def caps(c, **pairs):
    return counted(c, [c.string(name) + c.string(value) for name, value in pairs.items()])


def cpu_topology(c, sockets, threads, cpus=(), dies=None):
    """`cpus` holds (core, socket, die). Leave out `dies`, or both, for the earlier generations."""
    data = c.strings(sockets) + c.strings(threads) + b"".join(c.u32(core, socket) for core, socket, _ in cpus)
    return data if dies is None else data + c.strings(dies) + c.u32(*(die for _, _, die in cpus))


def memory_node(c, node, size, blocks):
    bits = sum(1 << block for block in blocks)
    return c.u64(node, size, size, *(bits >> shift & (1 << 64) - 1 for shift in range(0, size, 64)))


def tracing_data(c, systems, *, ftrace=(), version="0.6", long_size=8, header_page="page\n", kallsyms="", printk="", cmdlines=""):
    """`c` gives the blob's own byte order. `systems` maps a name to its formats' texts."""
    def long_text(text):
        return c.u64(len(to_bytes(text))) + to_bytes(text)

    def formats(texts):
        return counted(c, [long_text(text) for text in texts])

    data = b"\x17\x08\x44tracing" + cstring(version, 1) + bytes([c.byte_order == "big", long_size]) + c.u32(4096)
    data += b"header_page\0" + long_text(header_page) + b"header_event\0" + long_text("event\n") + formats(ftrace)
    data += counted(c, [cstring(name, 1) + formats(texts) for name, texts in systems.items()])
    data += sized(c, to_bytes(kallsyms)) + sized(c, to_bytes(printk))
    return data if version == "0.5" else data + long_text(cmdlines)


def bpf_program(c, name, *, id, code, map_ids, ksyms, info_size=232):
    """A GPL-compatible kprobe program, with three of its arrays."""
    maps_at = len(code)
    ksyms_at = maps_at + 4 * len(map_ids)
    info = c.u32(2, id) + bytes(range(1, 9)) + c.u32(len(code), 0) + c.u64(0, 0, 5000) + c.u32(1000, len(map_ids)) + c.u64(maps_at)
    info += fixed(name, 16) + c.u32(0, 1 << 31 if c.byte_order == "big" else 1) + c.u64(0, 0)
    info += c.u32(len(ksyms), 0) + c.u64(ksyms_at, 0) + c.u32(9)
    data = code + c.u32(*map_ids) + c.u64(*ksyms)
    return c.u32(info_size, len(data)) + c.u64(0b1101) + info.ljust(info_size, b"\0")[:info_size] + data


def varint(value):
    data = b""
    while value > 0x7f:
        data += bytes([value & 0x7f | 0x80])
        value >>= 7
    return data + bytes([value])


def message(*fields):
    """Protobuf from (number, value) pairs, where a value is an integer, text or bytes."""
    data = b""
    for number, value in fields:
        if isinstance(value, int):
            data += varint(number << 3) + varint(value)
        else:
            data += varint(number << 3 | 2) + varint(len(to_bytes(value))) + to_bytes(value)
    return data


def file_entry(c, path, type, min_vaddr=0, symbols=(), *, offset=None, dex=None, extra=b""):
    """An entry of FILE. A symbol is (vaddr, len, name)."""
    data = cstring(path, 1) + c.u32(type) + c.u64(min_vaddr)
    data += counted(c, [c.u64(vaddr) + c.u32(size) + cstring(name, 1) for vaddr, size, name in symbols])
    if dex is not None:
        data += c.u32(len(dex)) + c.u64(*dex)
    if offset is not None:
        data += c.u64(offset)
    return sized(c, data + extra)


def file2_entry(c, path, type, min_vaddr=0, symbols=(), *, offset=None, dex=None, extra=b""):
    """The same for FILE2."""
    fields = [(1, path), (2, type), (3, min_vaddr)]
    fields += [(4, message((1, vaddr), (2, size), (3, name))) for vaddr, size, name in symbols]
    if dex is not None:
        fields.append((5, message((1, b"".join(map(varint, dex))))))
    if offset is not None:
        fields.append((7 if type == 1 else 6, message((1, offset))))
    return sized(c, message(*fields) + extra)


def add_linux_features(c):
    """One of each, but for those that the capture adds by itself."""
    c.feature(1, tracing_data(c, {"sched": ["name: sched_switch\nID: 316\nformat:\n"]}, ftrace=["name: print\nID: 5\n"],
                              kallsyms="ffff T _text\n", printk='0x10 : "hi"\n', cmdlines="1 init\n7 my app\n"))
    c.hostname("box")
    c.osrelease("6.1.0")
    c.version("6.1.7")
    c.arch("x86_64")
    c.nrcpus(3, 2)
    c.feature(8, c.string("Some CPU @ 2GHz"))
    c.feature(9, c.string("GenuineIntel,6,85,4"))
    c.feature(10, c.u64(8 << 30))
    c.cmdline("perf", "record", "--call-graph=fp", "sh", "-c", "echo 'a b'\n", "")
    c.feature(13, cpu_topology(c, ["0-1"], ["0", "1"], [(0, 0, 0), (4, 1, 2), (-1, -1, -1)], ["0", "1"]))
    c.feature(14, counted(c, [c.u32(1) + c.u64(4000, 3000) + c.string("0-1")]))
    c.feature(15)
    c.feature(16, counted(c, [c.u32(4) + c.string("cpu"), c.u32(1) + c.string("software")]))
    c.feature(17, counted(c, [c.string("{anon_group}") + c.u32(0, 1)]))
    c.feature(18, c.u64(2, 0x100, 48, 0x200, 48))
    c.feature(19)
    c.feature(20, c.u32(1) + counted(c, [c.u32(2, 64, 1024, 16) + c.string("Unified") + c.string("1024K") + c.string("0,2")]))
    c.sample_time(5, 1 << 40)
    c.feature(22, c.u64(1, 1 << 27, 2) + memory_node(c, 0, 71, [0, 1, 2, 9, *range(60, 71)]) + memory_node(c, 1, 1, []))
    c.feature(23, c.u64(1))
    c.feature(25, counted(c, [bpf_program(c, "probe", id=7, code=b"\x90\xc3", map_ids=[3, 4], ksyms=[0xffffffffc0001000], info_size=132)]))
    c.feature(26, counted(c, [c.u32(9) + sized(c, b"\x9f\xeb\x01")]))
    c.feature(27, c.u32(0, 1, 3, 5, 528384))
    c.feature(28, caps(c, branches="32", pmu_name="skylake"))
    c.clock_data(1, 1711586712640913120, 77)
    c.feature(30, counted(c, [c.string("cpu_core") + c.string("0"), c.string("cpu_atom") + c.string("1-2")]))
    c.feature(31, counted(c, [caps(c, branches="32", max_precise="3") + c.string("cpu_core"), caps(c) + c.string("bare")]))
    c.feature(32, c.u32(17, 2, 0) + counted(c, [c.u32(0) + c.string("SMT") + c.string("03") + c.string("0-1")]) + c.u32(2, 0))
    c.feature(33, c.u32(243, 5))
    c.feature(34, c.u32(64))
    c.feature(35, counted(c, [c.u64(1 << 32, 0xc0000000) + c.u32(-1) + bytes([1, 255])]))
    c.feature(36, c.string("0e8a4f0c-1111-2222-3333-444455556666"))


def add_simpleperf_features(c):
    """One of each."""
    for number, entry in (128, file_entry), (132, file2_entry):
        c.feature(number, entry(c, "/lib/a b\udcff.so", 2, 0x1000, [(0x1100, 32, "main"), (1 << 40, 0, "f(int, char)")], offset=0x400)
                  + entry(c, "/old.so", 2) + entry(c, "/m.ko", 1, offset=0x20) + entry(c, "/base.apk", 3, dex=[0x2c, 0x1000]))
    c.meta_info(simpleperf_version="1.build", event_type_info="a,0,0\nb,0,1")
    c.feature(130, message((1, message((1, "/jit"), (2, 4))), (1, message((1, "/vdso"), (2, 14)))))
    c.feature(131, b"\x7fELFfourteen bytes")
    runs = [(2, message((1, b"\x0b\x01"), (2, 9), (3, 5))), (2, message((3, 1)))]
    c.feature(133, message((1, "simpleperf:EtmBranchList"), (2, message((1, "/app"), (2, "0xabcd"), (3, message((1, 0x1000), *runs)))),
                           (2, message((1, "[kernel.kallsyms]"), (4, 1), (5, message((1, 0xffff0000)))))))
    records = type(c)(byte_order=c.byte_order)
    records.attrs = c.attrs
    records.comm(7, 8, "app", time=1)
    c.feature(134, records.lay_out(0))
