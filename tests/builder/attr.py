"""struct perf_event_attr."""

from .wire import mask

SAMPLE_TYPE = """ip tid time addr read callchain id cpu period stream_id raw branch_stack regs_user stack_user
    weight data_src identifier transaction regs_intr phys_addr aux cgroup data_page_size code_page_size
    weight_struct""".split()

READ_FORMAT = "total_time_enabled total_time_running id group lost".split()

BRANCH_SAMPLE_TYPE = """user kernel hv any any_call any_return ind_call abort_tx in_tx no_tx cond call_stack
    ind_jump call no_flags no_cycles type_save hw_index priv_save counters""".split()

FLAG_WIDTHS = dict.fromkeys("""disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv
    exclude_idle mmap comm freq inherit_stat enable_on_exec task watermark precise_ip mmap_data sample_id_all
    exclude_host exclude_guest exclude_callchain_kernel exclude_callchain_user mmap2 comm_exec use_clockid
    context_switch write_backward namespaces ksymbol bpf_event aux_output cgroup text_poke build_id
    inherit_thread remove_on_exec sigtrap defer_callchain defer_output reserved_flags""".split(), 1)
FLAG_WIDTHS.update(precise_ip=2, reserved_flags=24)

# What follows the flags, in order.
LATER_FIELDS = {
    "wakeup_events": "I", "bp_type": "I", "config1": "Q", "config2": "Q", "branch_sample_type": "Q",
    "sample_regs_user": "Q", "sample_stack_user": "I", "clockid": "i", "sample_regs_intr": "Q",
    "aux_watermark": "I", "sample_max_stack": "H", "reserved_2": "H", "aux_sample_size": "I",
    "aux_action": "I", "sig_data": "Q", "config3": "Q", "config4": "Q", "sample_simd_regs_enabled": "H",
    "sample_simd_pred_reg_qwords": "H", "sample_simd_vec_reg_qwords": "H", "reserved_4": "H",
    "sample_simd_pred_reg_intr": "I", "sample_simd_pred_reg_user": "I", "sample_simd_vec_reg_intr": "Q",
    "sample_simd_vec_reg_user": "Q",
}


class Attr:
    """An event. Any flag or field of the struct can be given by its name.

    size         bytes written: the struct is cut or zero-extended to it
    stated_size  the size field, where it should differ from that
    tail         bytes after the last known field, which ends at 176
    """

    def __init__(self, name=None, ids=(), *, type=0, config=0, sample_period=1, sample_type="ip tid time period",
                 read_format=0, size=128, stated_size=None, tail=b"", **fields):
        self.name = name
        self.ids = list(ids)
        self.type = type
        self.config = config
        self.sample_period = sample_period
        self.sample_type = mask(sample_type, SAMPLE_TYPE)
        self.read_format = mask(read_format, READ_FORMAT)
        self.size = size
        self.stated_size = size if stated_size is None else stated_size
        self.tail = tail
        self.fields = {key: fields.pop(key, 0) for key in LATER_FIELDS}
        self.fields["branch_sample_type"] = mask(self.fields["branch_sample_type"], BRANCH_SAMPLE_TYPE)
        self.flags = {"sample_id_all": 1, **fields}

    def samples(self, name):
        return bool(self.sample_type & mask(name, SAMPLE_TYPE))

    def reads(self, name):
        return bool(self.read_format & mask(name, READ_FORMAT))

    def branches(self, name):
        return bool(self.fields["branch_sample_type"] & mask(name, BRANCH_SAMPLE_TYPE))

    def encode(self, wire):
        fields = dict(self.fields)
        if wire.byte_order == "big":
            # aux_action is a u32 of one-bit fields, so its bits run from the top.
            fields["aux_action"] = int(f"{fields['aux_action']:032b}"[::-1], 2)
        data = wire.u32(self.type, self.stated_size)
        data += wire.u64(self.config, self.sample_period, self.sample_type, self.read_format)
        data += wire.bitfields(FLAG_WIDTHS, self.flags)
        data += wire.pack("".join(LATER_FIELDS.values()), *fields.values())
        return (data + self.tail).ljust(self.size, b"\0")[:self.size]
