"""Sound inputs. Each scene fills the current folder with perf.data, base.data and the files that they name."""

import random
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from builder import CONTEXT_KERNEL, CONTEXT_USER, Capture, branch, counter, tracepoints
from builder.runtimes import Jitdump, gopclntab
from builder.symbols import KERNEL_BASE, PID, Elf, map_kernel, map_module
from builder.system import System

SOURCES = Path(__file__).resolve().parents[1] / "inlines/programs"
CAPTURES = ["perf.data", "base.data"]
STACK = 0x7000
# The size of a word, and perf's numbers for the frame pointer, the stack pointer, the link register and the pc.
MACHINES = {"x86_64": (8, 6, 7, None, 8), "aarch64": (8, 29, 31, 30, 32), "armv7l": (4, 7, 13, 14, 15)}


@dataclass
class Scene:
    victims: list  # The files to damage.
    options: list = field(default_factory=list)


def shell(commands):
    subprocess.run(["sh", "-e", "-c", commands], check=True)


def write_both(fill, **form):
    """The base has the same events and files, and other samples."""
    for name in CAPTURES:
        c = Capture(**form)
        fill(c, random.Random(name))
        c.write(name)


def build(compiler="cc", source="nested.c"):
    shell(f"cp {SOURCES}/nested.* . && {compiler} -O2 -g -Wl,--build-id,-z,max-page-size=4096 -o app {source}")


def sample_program(arch="x86_64"):
    """Stack dumps that are full of addresses of code, so that every rule of an unwind table leads somewhere."""
    app = Elf("app")
    word, fp, sp, lr, pc = MACHINES[arch]

    def fill(c, pick):
        c.arch(arch)
        c.event("cycles", sample_type="ip tid time cpu period callchain branch_stack regs_user stack_user",
                branch_sample_type="any", sample_regs_user=(2 << pc) - 1, sample_stack_user=64)
        c.comm(PID, PID, "app")
        app.map(c)
        text = range(app.base + app.sections[".text"].start, app.base + app.sections[".text"].stop)
        own = [app.at(name, offset) for name in app.symbols if name.endswith(("real", "main", "realv")) for offset in (0, 4, 12, 20)]
        for time, ip in enumerate(own + pick.sample(text, 24), 1):
            known = {fp: STACK + 16, sp: STACK, lr: pick.choice(own), pc: ip}
            stack = b"".join(pick.choice(own).to_bytes(word, "little") for _ in range(64 // word))
            c.sample(ip=ip, pid=PID, time=time * 1000, cpu=time % 2, period=time, stack_user=stack, regs_abi=word // 4,
                     regs_user=[known.get(number, 0) for number in range(pc + 1)],
                     branch_stack=[branch(pick.choice(own), pick.choice(own)) for _ in range(3)])

    write_both(fill)


def dumps():
    build()
    sample_program()
    return Scene(CAPTURES)


def program():
    build()
    sample_program()
    return Scene(["app"])


def compressed():
    build("clang++ -gdwarf-4 -gz -fno-asynchronous-unwind-tables -fno-exceptions", "nested.cc")
    sample_program()
    return Scene(["app"])


def arm():
    build("arm-linux-gnueabihf-gcc -funwind-tables")
    sample_program("armv7l")
    return Scene(["app"])


def arm64():
    build("aarch64-linux-gnu-gcc -fno-asynchronous-unwind-tables -fno-unwind-tables")
    sample_program("aarch64")
    return Scene(["app"])


def separate():
    build("c++", "nested.cc")
    sample_program()
    shell("""cp app twin && dwz -m common.debug -M "$PWD/common.debug" app twin
             objcopy --only-keep-debug app app.debug && objcopy --strip-all --add-gnu-debuglink=app.debug app""")
    return Scene(["app", "app.debug", "common.debug"])


def split():
    build("cc -gsplit-dwarf")
    sample_program()
    return Scene(["app", *map(str, Path().glob("*.dwo"))])


def mini_debug_info():
    build()
    sample_program()
    shell("objcopy --only-keep-debug app mini && strip --strip-debug mini && xz mini")
    shell("objcopy --strip-all --add-section .gnu_debugdata=mini.xz app")
    return Scene(["app"])


def go():
    build()
    sample_program()
    text = Elf("app").sections[".text"]
    Path("table").write_bytes(gopclntab("1.20", text.start, [f"main.f{number}" for number in range(len(text) // 16)]))
    shell("objcopy --strip-all --add-section .gopclntab=table app")
    return Scene(["app"])


def sample_chains(c, pick, addresses, context=CONTEXT_USER):
    for time in range(1, 40):
        chain = pick.choices(addresses, k=3)
        c.sample(ip=chain[0], pid=PID, time=time * 1000, period=time, callchain=[context, *chain],
                 mode="user" if context == CONTEXT_USER else "kernel")


def jit():
    code = range(0x50000000, 0x50000200, 16)
    Path(f"perf-{PID}.map").write_text("".join(f"{start:x} 10 mapped{number}\n" for number, start in enumerate(code[16:])))
    dump = Jitdump(PID)
    for number, start in enumerate(code[:15]):
        dump.load(number, start, 16, f"dumped{number}", number)
    dump.move(9000, code[0], code[15], 16, 0)

    def fill(c, pick):
        c.event("cycles", sample_type="ip tid time period callchain", use_clockid=1, clockid=1)
        c.comm(PID, PID, "app")
        c.mmap2(PID, PID, code.start, 0x1000, 0, "//anon")
        dump.map(c)
        sample_chains(c, pick, [start + 4 for start in code])

    write_both(fill)
    return Scene([f"perf-{PID}.map", f"jit-{PID}.dump"], ["symfs=."])


def kernel():
    module, other = 0xFFFFFFFFC0000000, 0xFFFFFFFFC0010000
    shell(f"cc -O2 -g -c {SOURCES}/nested.c && ld -r --build-id -o nested.ko nested.o")
    lines = [f"{KERNEL_BASE:x} T _text", *(f"{KERNEL_BASE + 32 * number:x} t core{number}" for number in range(1, 9)),
             f"{KERNEL_BASE + 0x1000:x} T _etext", *(f"{other + 32 * number:x} t extra{number}\t[other]" for number in range(4))]
    Path("kallsyms").write_text("\n".join(lines) + "\n")

    def fill(c, pick):
        c.event("cycles", sample_type="ip tid time period callchain")
        c.comm(PID, PID, "app")
        map_kernel(c)
        map_module(c, module, "/lib/modules/0/nested.ko", Elf("nested.ko").id)
        map_module(c, other, "/lib/modules/0/other.ko")
        places = [*range(KERNEL_BASE + 36, KERNEL_BASE + 280, 32), *range(module + 1, module + 30, 4), other + 4, other + 70]
        sample_chains(c, pick, places, CONTEXT_KERNEL)

    write_both(fill)
    return Scene(["kallsyms", "nested.ko"], ["symfs=.", "kallsyms=kallsyms"])


def fill_system(c, pick):
    s = System(c)
    s.trace("sched_switch", "sched_waking", "sys_enter", "sys_exit")
    c.arch("x86_64")
    tids = [7, 8, 9]
    c.comm(7, 7, "app")
    c.mmap2(7, 7, 0x1000, 0x1000, 0, "/nowhere/app")
    for tid in tids[1:]:
        c.fork(tid, 7, tid, 7, time=tid)
    for turn in range(9):
        time, tid, following = 1000 * (turn + 1), tids[turn % 3], tids[(turn + 1) % 3]
        stack = {"ip": 0x1000 + turn, "callchain": [CONTEXT_USER, 0x1000 + turn, 0x1800]}
        s.leave(time, tid, 1, pick.choice([0, -2]), **stack)
        s.enter(time + pick.randrange(1, 100), tid, 1, **stack)
        s.wake(time + 200, following, tid, **stack)
        s.switch(time + 300, tid, following, pick.choice("SDR"), **stack)
        c.finished_round()


def system():
    write_both(fill_system)
    return Scene(CAPTURES)


def piped():
    def fill(c, pick):
        with c.compressed(every=512):
            fill_system(c, pick)

    write_both(fill, form="pipe", byte_order="big")
    return Scene(CAPTURES)


def counters():
    def fill(c, pick):
        layout = {"sample_type": "identifier ip tid time cpu period read", "read_format": "id group total_time_enabled total_time_running"}
        c.event("cycles", context_switch=1, **layout)
        c.event("task-clock", type=1, config=1, sample_period=0, **layout)
        c.event_update(200, scale=1e-6)
        c.clock_data(1, 10 ** 18, 0)
        c.comm(7, 7, "app")
        for turn in range(1, 12):
            c.switch(pid=7, time=turn * 1000)
            c.sample(ip=turn, pid=7, time=turn * 1000 + 1, period=9, read=[counter(turn * 9, 100), counter(turn * turn, 200)])
            c.switch(out=True, pid=7, time=turn * 1000 + pick.randrange(2, 900))
            c.stat(pick.choice([100, 200]), turn % 2, 0, turn * 50, turn * 20, turn * 10)
            c.stat_round(0, turn * 1000)
        c.lost(100, 3)

    write_both(fill)
    return Scene(CAPTURES)


def printed():
    fields = [tracepoints.field(*row) for row in [("int i", 8, 4, 1), ("u8 r[16]", 12, 16), ("__data_loc char[] d", 28, 4)]]
    formats = [
        '"%*d %.*s %pI6c %*phC", REC->i, 7, REC->i, __get_str(d), REC->r, REC->i, REC->r',
        '"%s %s", __print_hex(REC->r, REC->i), __print_array(__get_dynamic_array(d), REC->i, 1)',
        '"%s %d", __print_symbolic(REC->i, { 1, "one" }, { 2, "two" }), REC->r[REC->i] << REC->i / (REC->i % 3 + 1)',
    ]

    def fill(c, pick):
        t = tracepoints.Tracing(c)
        for number, text in enumerate(formats):
            t.event(f"demo:e{number}", *fields, print_fmt=text, sample_type="tid time id raw")
            for time in range(1, 6):
                t.sample(c.u32(pick.randrange(5)) + bytes(range(16)) + c.u32(5 << 16 | 32) + b"text\0", time=time)

    write_both(fill)
    return Scene(CAPTURES)
