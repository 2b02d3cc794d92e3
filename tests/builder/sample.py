"""The body of a sample, and the sample_id trailer of other kernel records."""

from .wire import pad

CONTEXT_KERNEL = (1 << 64) - 128
CONTEXT_USER = (1 << 64) - 512
CONTEXT_USER_DEFERRED = (1 << 64) - 640

SAMPLE_ORDER = """identifier ip tid time addr id stream_id cpu period read callchain raw branch_stack regs_user
    stack_user weight weight_struct data_src transaction regs_intr phys_addr cgroup data_page_size
    code_page_size aux""".split()
TRAILER_ORDER = "tid time id stream_id cpu identifier".split()
OTHER_KEYS = "pid time_enabled time_running hw_idx regs_abi simd dyn_size".split()

BRANCH_WIDTHS = {
    "mispred": 1, "predicted": 1, "in_tx": 1, "abort": 1, "cycles": 16, "type": 4, "spec": 2, "new_type": 4,
    "priv": 3, "reserved": 31,
}


def branch(source, target, counters=0, **flags):
    """An entry of branch_stack=[...]; the flags are those of BRANCH_WIDTHS."""
    return source, target, flags, counters


def counter(value, id=0, lost=0):
    """An entry of read=[...]. An event without a group has exactly one."""
    return {"value": value, "id": id, "lost": lost}


def encode_read(wire, attr, values):
    counters = values.get("read", [counter(0)])
    times = [values.get(key, 0) for key in ("time_enabled", "time_running") if attr.reads("total_" + key)]
    rows = [[entry["value"]] + [entry[key] for key in ("id", "lost") if attr.reads(key)] for entry in counters]
    if attr.reads("group"):
        return wire.u64(len(rows), *times, *(word for row in rows for word in row))
    (row,) = rows
    return wire.u64(row[0], *times, *row[1:])


def encode_tid(wire, attr, values):
    pid = values.get("pid", 0)
    return wire.u32(pid, values.get("tid", pid))


def encode_id(wire, attr, values):
    return wire.u64(values.get("id", attr.ids[0] if attr.ids else 0))


def encode_cpu(wire, attr, values):
    return wire.u32(values.get("cpu", 0), 0)


def encode_callchain(wire, attr, values):
    addresses = values.get("callchain", [])
    return wire.u64(len(addresses), *addresses)


def encode_raw(wire, attr, values):
    """The length counts the padding that aligns it and the data together."""
    data = pad(bytes(4) + values.get("raw", b""))[4:]
    return wire.u32(len(data)) + data


def encode_branch_stack(wire, attr, values):
    entries = values.get("branch_stack", [])
    data = wire.u64(len(entries))
    if attr.branches("hw_index"):
        data += wire.u64(values.get("hw_idx", 0))
    for source, target, flags, _ in entries:
        data += wire.u64(source, target) + wire.bitfields(BRANCH_WIDTHS, flags)
    if attr.branches("counters"):
        data += wire.u64(*(entry[3] for entry in entries))
    return data


def encode_registers(wire, registers, values):
    """No registers means ABI 0. simd=(vectors, predicates), each a list of lists of words, sets ABI bit 2."""
    if registers is None:
        return wire.u64(0)
    abi = values.get("regs_abi", 2)
    if "simd" not in values:
        return wire.u64(abi, *registers)
    shape = [n for group in values["simd"] for n in (len(group), len(group[0]) if group else 0)]
    words = [word for group in values["simd"] for register in group for word in register]
    return wire.u64(abi | 4, *registers, *shape, *words)


def encode_regs_user(wire, attr, values):
    return encode_registers(wire, values.get("regs_user"), values)


def encode_regs_intr(wire, attr, values):
    return encode_registers(wire, values.get("regs_intr"), values)


def encode_stack_user(wire, attr, values):
    stack = values.get("stack_user", b"")
    if not stack:
        return wire.u64(0)
    return wire.u64(len(pad(stack))) + pad(stack) + wire.u64(values.get("dyn_size", len(stack)))


def encode_weight_struct(wire, attr, values):
    """The kernel reverses the members on big-endian machines, so this is one u64 in both orders."""
    first, second, third = values.get("weight_struct", (0, 0, 0))
    return wire.u64(first | second << 32 | third << 48)


def encode_aux(wire, attr, values):
    data = pad(values.get("aux", b""))
    return wire.u64(len(data)) + data


# Every other field is one u64.
ENCODERS = {
    "identifier": encode_id, "tid": encode_tid, "id": encode_id, "cpu": encode_cpu, "read": encode_read,
    "callchain": encode_callchain, "raw": encode_raw, "branch_stack": encode_branch_stack,
    "regs_user": encode_regs_user, "stack_user": encode_stack_user, "weight_struct": encode_weight_struct,
    "regs_intr": encode_regs_intr, "aux": encode_aux,
}


def encode_fields(wire, attr, order, values):
    """The fields of `order` that the event samples. One that is not given is zero or empty."""
    unknown = set(values).difference(order, OTHER_KEYS)
    if unknown:
        raise ValueError(f"no such field: {sorted(unknown)}")
    return b"".join(
        ENCODERS[name](wire, attr, values) if name in ENCODERS else wire.u64(values.get(name, 0))
        for name in order if attr.samples(name))
