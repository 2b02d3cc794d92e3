#!/usr/bin/env bats
# Inlined C++ functions beside symbols that have their name.

load ../helpers
load inlines

# stacks_with STATEMENTS: the stacks through Box::put of a program that has a sample at each byte of its code.
stacks_with() {
	"$COMPILER" -O2 -g -Wl,--build-id -o app -x c++ - <<END
#define INLINE inline __attribute__((always_inline))
volatile int sink;
struct Box {
	static INLINE void put(int) { sink = 1; }
	static INLINE void put(double) { sink = 2; }
};
void (*volatile as_int)(int), (*volatile as_double)(double);
int main() { Box::put(1); Box::put(1.0); $1; }
END
	build_capture app.data <<'PY'
from builder.symbols import *
begin(c)
app = Elf("app").map(c)
hit(c, *(app.base + address for address in app.sections[".text"]))
PY
	show events/cycles/folded | grep -o '^app;.*Box::[^ ]*'
}

@test "an inlined overload has the name of its called copy, and not that of another" {
	need g++ clang++
	for COMPILER in g++ clang++; do
		assert_prints stacks_with 'as_int = Box::put; as_double = Box::put' <<'END'
app;Box::put(double)
app;Box::put(int)
app;main;Box::put(double)
app;main;Box::put(int)
END
		assert_prints stacks_with 'as_int = Box::put' <<'END'
app;Box::put
app;main;Box::put
app;main;Box::put(double)
END
	done
}
