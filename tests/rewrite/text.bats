#!/usr/bin/env bats
# The saved text of buildids and filenames: what it asks for, and what is refused.
# shellcheck disable=SC2016 # The dollar signs are sed's.

load ../helpers
load rewrite

setup() {
	common_setup
	build_capture before <<'PY'
c.event("cycles", sample_type="ip tid time period")
c.mmap2(-1, 0, 0xffff0000, 0x1000, 0, "[kernel.kallsyms]_text", build_id="0a", mode="kernel")
c.mmap(-1, 0, 0xffff8000, 0x1000, 0, "/lib/m.ko", mode="kernel")
for name in "/a", "/b", "/c":
    c.mmap2(7, 7, 0x1000, 0x1000, 0, name, time=1)
c.build_id("0a", "[kernel.kallsyms]", mode="kernel")
c.build_id("aa", "/a")
c.build_id("bb", "/b")
PY
	cp before capture
}

# assert_state NAMES IDS: the user's files, and every line of buildids but the kernel's.
assert_state() {
	"$PERFFS" cat capture filenames >names.now
	"$PERFFS" cat capture buildids >ids.now
	assert_equal "$(tail -n +3 names.now | paste -s -d ' '); $(grep -v kernel ids.now | paste -s -d ,)" "$1; $2"
	cp before capture
}

# refuses_sed FILE SCRIPT REGEX
refuses_sed() {
	refuses "$1" "$3" < <("$PERFFS" cat capture "$1" | sed -E "$2")
}

@test "each edit of buildids has its effect" {
	save_with_sed buildids 's/^aa/a1/'
	assert_state "/a /b /c" "a1 /a,bb /b"
	append_lines buildids "a1 /a" "cc /c" "aa /d"
	assert_state "/a /b /c" "a1 /a,bb /b,cc /c,aa /d"
	save_with_sed buildids 's,/a,/x,'
	assert_state "/x /b /c" "aa /x,bb /b"
	save_with_sed buildids '/^aa/d'
	assert_state "/a /b /c" "bb /b"
	save buildids <<<"# end"
	assert_state "/a /b /c" ""
}

@test "a line's place tells a swap of names from a swap of IDs" {
	save_with_sed buildids 's,/a,/b,;t;s,/b,/a,'
	assert_state "/b /a /c" "aa /b,bb /a"
	save_with_sed buildids 's/^aa/bb/;t;s/^bb/aa/'
	assert_state "/a /b /c" "bb /a,aa /b"
	save_with_sed buildids '/^aa/d;s/^bb/aa/'
	assert_state "/a /b /c" "aa /b"
}

@test "lines of buildids may be reordered and repeated, and a renamed file may get an ID" {
	"$PERFFS" cat before buildids buildids | sed 's,/a,/x,; s/^bb/b1/' | sort -r | save buildids
	assert_state "/x /b /c" "aa /x,b1 /b"
	save_with_sed buildids 's,/a,/x,; $a a1 /x'
	assert_state "/x /b /c" "a1 /x,bb /b"
}

@test "of a name's several IDs, one line changes its own and an added line changes all" {
	build_capture before <<'PY'
c.event("cycles")
c.build_id("aa", "/a")
c.build_id("ab", "/a", pid=99, mode="guest_user")
PY
	cp before capture
	refuses_sed buildids '1s,/a,/x,' 'line 1: /a: .*keeps its name on line 2'
	save_with_sed buildids 's/^ab/ac/'
	assert_state "" "aa /a,ac /a"
	append_lines buildids "ad /a"
	assert_state "" "ad /a"
}

@test "filenames renames in place and by arrows, all at once" {
	save_with_sed filenames 's,^/([ac])$,/x/\1,'
	assert_state "/x/a /b /x/c" "aa /x/a,bb /b"
	append_lines filenames "/a -> /b" "/b->/a"
	assert_state "/b /a /c" "aa /b,bb /a"
	save_with_sed filenames 's,^/b$,/b -> /y,'
	assert_state "/a /y /c" "aa /a,bb /y"
	save_with_sed filenames 's,^/c$,/a,'
	assert_state "/a /b" "aa /a,bb /b"
}

@test "text is accepted as people type it" {
	printf '\xef\xbb\xbf# IDs\r\n\r\n0a [kernel.kallsyms]\r\n \t0XA1\t /a \t\r\n0xBB  /b # the same\n0a [kernel.kallsyms]_text' | save buildids
	assert_state "/a /b /c" "a1 /a,bb /b"
	printf '\xef\xbb\xbf\n  /a\t->\t/my app #2/\xc3\xa9 \r\n# /b -> /z' | save filenames
	assert_state "/my app #2/é /b /c" "aa /my app #2/é,bb /b"
}

@test "any name survives being listed and saved again" {
	local name='\x23a -\x3e b\n\t\\\"\xff \x23 c\x20'
	save filenames <<<"/a -> $name"
	assert_line <("$PERFFS" cat capture filenames) "$name"
	cp capture before
	save_with_sed filenames ''
	save_with_sed buildids ''
	cmp capture before
}

@test "blank text changes nothing" {
	save buildids </dev/null
	save buildids <<<$' \r\n'
	save filenames <<<"# nothing"
	cmp capture before
}

@test "a bad line of buildids is refused with its number and the reason" {
	refuses_sed buildids '2s/^aa/aaa/' 'line 2: .*odd number of hex digits'
	refuses_sed buildids "2s/^aa/$(printf 'a%.0s' {1..42})/" 'line 2: .*42 hex digits'
	refuses_sed buildids '2s/^aa/0x/' 'line 2: .*0 hex digits'
	refuses_sed buildids '3s/^bb/zz/' 'line 3: zz: not a build ID'
	refuses_sed buildids '3s/ .*//' 'line 3: a name is missing'
	refuses_sed buildids '2s,$, -> /x,' 'line 2: .*belongs in filenames'
	refuses buildids 'line 2: /c: .*two different build IDs' <<<$'01 /c\n02 /c'
	refuses buildids 'line 1: the name is too long' <<<"01 /$(printf 'n%.0s' {1..4095})"
}

@test "a bad line of filenames is refused with its number and the reason" {
	refuses filenames 'line 2: /d: the capture has no such name' <<<$'\n/d -> /e'
	refuses filenames 'line 1: a name is missing' <<<'/a ->'
	refuses filenames 'line 1: more than one arrow' <<<'/a -> /x -> /y'
	refuses filenames 'line 2: /a: .*two different new names' <<<$'/a -> /x\n/a -> /y'
	refuses filenames 'line 1: unknown escape' <<<'/a -> C:\dir'
	refuses filenames 'line 1: .*cannot hold' <<<'/a -> /\x00'
	refuses filenames 'line 1: .*without quotes' <<<'/a -> "/my app"'
	refuses filenames 'line 1: a tab inside' <<<$'/a\t/b'
	refuses filenames 'line 1: the name is too long: 4096' <<<"/a -> /$(printf 'n%.0s' {1..4095})"
	save filenames <<<"/a -> /$(printf 'n%.0s' {1..4094})"
}

@test "dropped, added and reordered lines are refused" {
	refuses_sed filenames '3d' 'line 3: .*cannot be dropped'
	refuses_sed filenames '$d' 'line 5: .*cannot be dropped'
	refuses_sed filenames '$a /d' 'line 6: .*cannot be added'
	refuses_sed filenames '3{h;d};4G' 'line 3: /b: it belongs on line 4; lines cannot be reordered'
	refuses_sed filenames '3d;$a /d' 'line 3: .*cannot be reordered'
}

@test "binary junk, other encodings and too much text are refused" {
	refuses buildids 'line 1: the byte 0x.. is not text' <"$DEMO"
	refuses filenames 'line 1: .*UTF-8' < <(iconv -t UTF-16 <<<'/a -> /b')
	refuses filenames 'line 1: not UTF-8' <<<$'/a -> /caf\xe9'
	refuses filenames 'line 1: the byte 0x0d' <<<$'# old line ends\r/a -> /x'
	refuses buildids 'limit of 64 M' < <(head -c $((64 << 20 | 1)) /dev/zero | tr '\0' '\n')
}

@test "the kernel's mapping keeps its name, and modules stay modules" {
	refuses_sed filenames '1s,.*,/boot/vmlinux,' "line 1: .*kernel's own mapping cannot be renamed"
	refuses_sed buildids 's,\[.*_text,/boot/vmlinux,' "line 4: .*kernel's own mapping cannot be renamed"
	refuses filenames "only the kernel's own mapping" <<<'/a -> [kernel.kallsyms]'
	refuses filenames 'a module needs' <<<'/lib/m.ko -> /lib/m'
	refuses filenames 'a module needs' <<<'/lib/m.ko -> m.ko'
	refuses filenames 'may have 255' <<<"/lib/m.ko -> /$(printf 'n%.0s' {1..252}).ko"
	refuses_sed buildids '1s,\[.*,/boot/vmlinux.ko,' 'take the kernel for a module'
	save filenames <<<'/lib/m.ko -> /srv/m.ko.xz'
}

@test "the kernel's entry can name a vmlinux, and shares its ID with the mapping" {
	save_with_sed buildids '1s,\[.*,/boot/vmlinux,'
	save_with_sed buildids '1s/^0a/0b/'
	assert_file buildids <<'END'
0b /boot/vmlinux
aa /a
bb /b
0b [kernel.kallsyms]_text
END
}

@test "where the kernel's entry and mapping have one name, only the entry is renamed" {
	build_pair <<'PY'
c.event("cycles")
c.mmap(-1, 0, 0xffff0000, 0x1000, 0, "[kernel.kallsyms]", mode="kernel")
c.build_id("0a", edit("[kernel.kallsyms]", "/vmlinux"), mode="kernel")
PY
	save buildids <<<"0a /vmlinux"
	assert_expected
}
