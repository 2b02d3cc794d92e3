#!/usr/bin/env bats
# samples.tsv in awk, sqlite and DuckDB.

load ../helpers
load profile

# recipe WORD: the commands in docs/profile.md that start with that word, run with mnt as the mount.
recipe() {
	ln -sfn "$MNT" mnt
	awk -v RS= -v start="    $1 " 'index($0, start) == 1' "$TESTS/../docs/profile.md" >recipe.sh
	[[ -s recipe.sh ]] && bash -e recipe.sh
}

@test "the manual's awk and sqlite recipes work" {
	command -v sqlite3 >/dev/null || skip "sqlite3 is not installed"
	shop_capture perf.data
	mount_perffs perf.data
	assert_equal "$(recipe awk | sort | xargs)" "shop 190 worker 10"
	assert_equal "$(recipe sqlite3 | xargs)" "parse|140 walk|30 vfs_read|20 [unknown]|10"
}

need_duckdb() {
	PATH=$PATH:$TESTS/../build-duckdb/bin
	command -v duckdb >/dev/null || skip "duckdb is not installed (scripts/setup-duckdb installs it, given micromamba)"
}

@test "the manual's DuckDB recipe works" {
	need_duckdb
	shop_capture perf.data
	mount_perffs perf.data
	assert_equal "$(recipe duckdb | xargs)" "caller,weight main,140 walk,30 do_syscall,20 serve,10"
}

@test "sqlite loads odd names as they are" {
	command -v sqlite3 >/dev/null || skip "sqlite3 is not installed"
	odd_capture perf.data
	mount_perffs perf.data
	sqlite3 -header -cmd '.mode tabs' -cmd ".import $MNT/profile/samples.tsv s" :memory: 'select * from s' >loaded 2>&1
	diff loaded "$MNT/profile/samples.tsv"
}

@test "DuckDB loads odd names as they are" {
	need_duckdb
	odd_capture perf.data
	mount_perffs perf.data
	duckdb -list -noheader -c "select comm, stack from '$MNT/profile/samples.tsv'" >loaded
	diff loaded <(awk -F '\t' 'NR > 1 { print $5 "|" $11 }' "$MNT/profile/samples.tsv")
}

@test "DuckDB loads a kernel address that comes after the rows that it guesses types from" {
	need_duckdb
	build_capture perf.data <<'PY'
c.event("cycles")
for time in range(1, 30000):
    c.sample(ip=0x401e36, pid=7, time=time, period=1)
c.sample(ip=0xffffffff81000000, pid=7, time=30000, period=1, mode="kernel")
PY
	mount_perffs perf.data
	assert_equal "$(duckdb -csv -noheader -c "select min(ip), max(ip), sum(period) from '$MNT/profile/samples.tsv'")" \
		0000000000401e36,ffffffff81000000,30000
}
