"""Random attrs and records for the builder.

The same seed gives the same values in either byte order. The bare records go to OUT.records.
"""

import random
from pathlib import Path

from builder import Capture, branch, counter
from builder.attr import FLAG_WIDTHS, SAMPLE_TYPE
from builder.sample import BRANCH_WIDTHS

RECORDS = 300


def fill(c: Capture, rng: random.Random) -> None:
    def word():
        return rng.getrandbits(64)

    def half():
        return rng.getrandbits(31)

    def words(count):
        return [word() for _ in range(count)]

    def name():
        return bytes(rng.randrange(1, 256) for _ in range(rng.randrange(20)))

    def registers(mask):
        return rng.choice([None, words(mask.bit_count())])

    def identity(event):
        return {"event": event, "cpu": half(), "mode": rng.choice(["user", "kernel", "guest_user"])}

    def add_sample(event):
        values = {key: word() for key in "ip time addr stream_id period weight data_src transaction phys_addr cgroup".split()}
        values |= {key: word() for key in "data_page_size code_page_size time_enabled time_running hw_idx".split()}
        if rng.random() < 0.3:
            values["simd"] = [[words(2), words(2)], [words(1)] * rng.randrange(3)]
        flags = {key: rng.getrandbits(width) for key, width in BRANCH_WIDTHS.items()}
        c.sample(
            **identity(event), **values, pid=half(), tid=half(), callchain=words(rng.randrange(9)),
            read=[counter(*words(3)) for _ in range(rng.randrange(4) if event.reads("group") else 1)],
            raw=name(), stack_user=name(), aux=name(), weight_struct=(half(), rng.getrandbits(16), rng.getrandbits(16)),
            branch_stack=[branch(*words(3), **flags) for _ in range(rng.randrange(4))],
            regs_user=registers(event.fields["sample_regs_user"]), regs_intr=registers(event.fields["sample_regs_intr"]))

    adders = [
        lambda **more: c.mmap(half(), half(), *words(3), name(), data=rng.getrandbits(1), **more),
        lambda **more: c.mmap2(half(), half(), *words(3), name(), maj=half(), min=half(), ino=word(), ino_generation=word(), **more),
        lambda **more: c.mmap2(half(), half(), *words(3), name(), build_id=name().hex(), prot=half(), flags=half(), **more),
        lambda **more: c.comm(half(), half(), name(), exec=rng.getrandbits(1), time=word(), **more),
        lambda **more: c.fork(half(), half(), half(), half(), word(), **more),
        lambda **more: c.exit(half(), half(), half(), half(), word(), **more),
        lambda **more: c.lost(*words(2), **more),
        lambda **more: c.lost_samples(word(), **more),
        lambda **more: c.throttle(word(), more["event"].ids[0], word(), **more),
        lambda **more: c.switch(out=rng.getrandbits(1), **more),
        lambda **more: c.switch_cpu_wide(half(), half(), **more),
        lambda **more: c.ksymbol(word(), half(), name(), **more),
        lambda **more: c.cgroup(word(), name(), **more),
    ]
    for _ in range(20):
        fields = {field for field in SAMPLE_TYPE if rng.random() < 0.6} | {"identifier"}
        fields.discard(rng.choice(["weight", "weight_struct"]))
        flags = {key: rng.getrandbits(width) for key, width in FLAG_WIDTHS.items()} | {"sample_id_all": 1}
        c.event(type=half(), config=word(), sample_period=word(), sample_type=" ".join(fields), read_format=rng.getrandbits(5),
                branch_sample_type=rng.getrandbits(20), sample_regs_user=word(), sample_regs_intr=word(), clockid=half(),
                config1=word(), sig_data=word(), size=144, **flags)
    for _ in range(RECORDS):
        event = rng.choice(c.attrs)
        if rng.random() < 0.6:
            add_sample(event)
        else:
            rng.choice(adders)(**identity(event), sample_id={"pid": half(), "tid": half(), "time": word(), "stream_id": word()})


def write(c: Capture, out: str, seed: int) -> None:
    fill(c, random.Random(seed))
    Path(out + ".records").write_bytes(c.lay_out(0))
