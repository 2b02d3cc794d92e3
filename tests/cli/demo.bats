#!/usr/bin/env bats
# The tour of scripts/demo, in a checkout that has nothing left to install or build.

load ../helpers

tour() {
	need_fuse
	mkdir scripts build
	cp "$TESTS/../scripts/demo" scripts
	ln -s /bin/true scripts/setup
	ln -s /bin/true scripts/build
	ln -s "$PERFFS" build/perffs
	ln -s "$TESTS" tests
	TMPDIR=$(pwd -P) scripts/demo "$@" >shown 2>errors 3>&-
	MOUNTS+=("$(pwd -P)"/perffs-demo.*)
	assert_text errors </dev/null
}

@test "the tour has functions, lines, callers, a filter and waits" {
	tour
	assert_match shown ' /opt/demo/shop.c:31 +sort_orders '
	assert_match shown ' parse_orders +hash$'
	assert_match shown '^\$ head -n 4 where/tid=[0-9]+/profile/top$'
	assert_match shown '^100.00% .* hash '
	assert_match shown '^pid +tid +comm +switches'
}

@test "the tour of an Arm trace follows its branches" {
	tour --etm
	assert_match shown 'kind=jump .* symbol=collatz$'
}

@test "the tour takes the user's capture" {
	build_capture 'my perf.data' <<'PY'
c.event("cycles", sample_type="ip")
c.sample(ip=1)
PY
	tour 'my perf.data'
	assert_match shown '^\$ head -n 5 profile/top$'
}
