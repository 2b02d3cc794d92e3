"""Made-up programs whose names travel inside the capture, so that a profile needs no binary."""

from .sample import CONTEXT_KERNEL, CONTEXT_USER

FUNCTION_SIZE = 0x100
KERNEL_START = 0xffffffff81000000
ELF_FILE = 2
WITH_CHAINS = "ip tid time cpu period callchain identifier"


class Program:
    """program["main"] is an address 16 bytes into that function, where the program was mapped last."""

    def __init__(self, capture, path, functions):
        self.capture = capture
        self.path = path
        self.offsets = {name: FUNCTION_SIZE * number for number, name in enumerate(functions)}
        self.start = None
        number = len(capture.records)
        capture.dso(ELF_FILE, number, 0, path)
        for name, offset in self.offsets.items():
            capture.symbol(offset, FUNCTION_SIZE, number, name)

    def map(self, pid, start, time=1, **more):
        self.start = start
        self.capture.mmap2(pid, pid, start, FUNCTION_SIZE * len(self.offsets), 0, self.path, time=time, **more)
        return self

    def __getitem__(self, name):
        return self.start + self.offsets[name] + 16

    def chain(self, *names):
        """The addresses of functions that are named from the outermost, as a call chain has them."""
        return [self[name] for name in reversed(names)]


def kernel(capture, functions):
    """Returns each function's address."""
    addresses = {name: KERNEL_START + FUNCTION_SIZE * number for number, name in enumerate(["_text", *functions, "_etext"])}
    capture.mmap(-1, 0, KERNEL_START, 1 << 20, KERNEL_START, "[kernel.kallsyms]_text", mode="kernel")
    capture.kernel_symbol("".join(f"{address:016x} T {name}\n" for name, address in addresses.items()))
    return addresses


def sample(capture, pid, time, user=(), kernel=(), period=1, event=None, **more):
    """A sample with both parts of a call chain, each from the innermost address."""
    chain = [CONTEXT_KERNEL] * bool(kernel) + [*kernel] + [CONTEXT_USER] * bool(user) + [*user]
    mode = "kernel" if kernel else "user"
    return capture.sample(event, ip=[*kernel, *user][0], pid=pid, time=time, period=period, callchain=chain, mode=mode, **more)
