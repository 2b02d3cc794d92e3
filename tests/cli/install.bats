#!/usr/bin/env bats
# What `meson install` gives, used from outside the checkout.

load ../helpers

setup_file() {
	export BUILD=${PERFFS%/*} ROOT=$BATS_FILE_TMPDIR/root
	[[ -e $BUILD/build.ninja ]] || skip "$PERFFS is not in a build directory"
	meson install -C "$BUILD" --no-rebuild --quiet --destdir "$ROOT"
	LIBRARY=$(find "$ROOT" -name libperfdata.so)
	export LIBRARY
}

@test "the installed command reads a capture" {
	local installed
	installed=$(find "$ROOT" -path '*/bin/perffs')
	"$installed" cat "$TESTS/fixtures/demo.data" summary >printed
	"$PERFFS" cat "$TESTS/fixtures/demo.data" summary | cmp - printed
	run -1 grep -E 'RPATH|RUNPATH' <(readelf -d "$installed")
}

@test "the manual and the completion are installed" {
	assert_match "$(find "$ROOT" -path '*/man1/perffs.1')" '^\.SH SYNOPSIS'
	assert_match "$(find "$ROOT" -path '*/man5/perffs.5')" '^\.SH EDITING'
	[[ -s $(find "$ROOT" -path '*/bash-completion/completions/perffs') ]]
}

@test "the library exports what its header declares, and nothing else" {
	cc -E -P -include "$(find "$ROOT" -name perfdata.h)" - </dev/null | tr '\n' ' ' |
		grep -oP 'visibility\("default"\)\)\)[^(]*\b\Kpd_\w+(?=\()' | sort >declared
	nm -D --defined-only --without-symbol-versions "$LIBRARY" | awk '$2 != "A" { print $3 }' | sort | diff declared -
	assert_line declared pd_open pd_save
}

@test "the example builds against the installed library" {
	local flags sanitizers=()
	read -r -a flags < <(PKG_CONFIG_SYSROOT_DIR=$ROOT PKG_CONFIG_LIBDIR=${LIBRARY%/*}/pkgconfig pkg-config --cflags --libs perfdata)
	if readelf -d "$LIBRARY" | grep -q libasan; then
		sanitizers=('-fsanitize=address,undefined')
	fi
	cc -std=c99 -Wall -Werror "${sanitizers[@]}" -o example "$TESTS/../docs/example.c" "${flags[@]}"
	c++ -fsyntax-only -Wall -Werror -x c++ - "${flags[0]}" <<<'#include <perfdata.h>'
	build_capture perf.data <<'PY'
c.event("cycles", sample_type="ip callchain")
c.arch("riscv64")
c.sample(callchain=[1, 2, 3])
c.sample(callchain=[4])
PY
	LD_LIBRARY_PATH=${LIBRARY%/*} ./example perf.data >printed
	assert_text printed <<'END'
riscv64
2 samples, 4 call chain entries
END
}
