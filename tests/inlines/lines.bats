#!/usr/bin/env bats
# Line tables as linkers leave them.

load ../helpers
load inlines

# sample_every_byte FUNCTION...: app.data.
sample_every_byte() {
	nm -S app | awk -v names=" $* " 'index(names, " " $4 " ") { print $1, $2 }' >extents
	build_capture app.data <<-'PY'
		from builder.symbols import *
		begin(c)
		app = Elf("app").map(c)
		for start, size in ([int(number, 16) for number in line.split()] for line in open("extents")):
		    hit(c, *range(app.base + start, app.base + start + size))
	PY
}

@test "code that the linker discarded lends its lines to no other" {
	local flags
	# Its lines are put at address 0 and up, and so reach into the code that is kept.
	{ echo 'void unused(void) {' && seq 2000 | sed 's/.*/sink = &;/' && echo '}'; } >unused.c
	for flags in -gdwarf-4 -gdwarf-5; do
		build_app "$flags" -ffunction-sections -Wl,--gc-sections
		sample_every_byte real main
		show events/cycles/by/line >expected
		assert_match expected "$(line_in nested.c innermost)"
		cp nested.c sound.c
		cat unused.c >>nested.c
		build_app "$flags" -ffunction-sections -Wl,--gc-sections
		sample_every_byte real main
		assert_same expected <(show events/cycles/by/line)
		assert_prints show problems </dev/null
		mv sound.c nested.c
	done
}
