#!/usr/bin/env bats
# EventHeader events, which describe their own fields.

load ../helpers
load tracepoints

@test "the header has its provider, name, level, keyword, opcode, tag and activities" {
	shows payloads <<'END'
e = Provider(t, "My_App_L4Kf123456789abcdefGteam", "little")
e.event("Start", level=4, opcode=1, tag=0x1234, id=1000, version=11, extensions=[(ACTIVITY, bytes(range(32)))])
e = Provider(t, "App_L5K0", "big")
e.event("Stop;unit=a;;b", e.define("t;unit=ms", VALUE16, tag=0x102), b"\1\2", tag=1, id=2, extensions=[(ACTIVITY, bytes(range(16)))])
--
provider=My_App name=Start level=4 keyword=0xf123456789abcdef opcode=1 tag=0x1234 event_id=1000 version=11 \
flags=pointer64,little_endian,extension options=Gteam activity=00010203-0405-0607-0809-0a0b0c0d0e0f \
related_activity=10111213-1415-1617-1819-1a1b1c1d1e1f
provider=App name=Stop level=5 keyword=0x0 opcode=0 tag=0x1 event_id=2 version=0 flags=pointer64,extension \
activity=00010203-0405-0607-0809-0a0b0c0d0e0f attributes="unit=a;;b" field_attributes="t;unit=ms" tagged_fields=t field_tags=0x102 \
trace.t=258
END
}

@test "each encoding has its default format" {
	shows eventheader_fields <<'END'
e = Provider(t)
for format in DEFAULT, 99:
    e.values(("a", VALUE8, format, b"\xff"), ("b", VALUE16, format, e.pack("H", 258)), ("c", VALUE32, format, e.u32(-1)),
             ("d", VALUE64, format, e.u64(-2)), ("e", VALUE128, format, bytes(range(16))), ("f", ZSTRING8, format, "é\0".encode()),
             ("g", ZSTRING16, format, e.wide("aĀ😀\0", 2)), ("h", ZSTRING32, format, e.wide("aĀ😀\0", 4)),
             ("i", COUNTED8, format, e.counted(b"a\0b")), ("j", COUNTED16, format, e.counted(e.wide("a b", 2), 2)),
             ("k", COUNTED32, format, e.counted(e.wide("€", 4), 4)), ("l", BINARY, format, e.counted(b"ab")))
--
trace.a=255 trace.b=258 trace.c=4294967295 trace.d=18446744073709551614 trace.e=000102030405060708090a0b0c0d0e0f trace.f=é \
trace.g=aĀ😀 trace.h=aĀ😀 trace.i="a\x00b" trace.j="a b" trace.k=€ trace.l=6162
trace.a=255 trace.b=258 trace.c=4294967295 trace.d=18446744073709551614 trace.e=000102030405060708090a0b0c0d0e0f trace.f=é \
trace.g=aĀ😀 trace.h=aĀ😀 trace.i="a\x00b" trace.j="a b" trace.k=€ trace.l=6162
END
}

@test "each format of a fixed size" {
	shows eventheader_fields <<'END'
e = Provider(t)
e.values(("a", VALUE8, UNSIGNED, b"\xff"), ("b", VALUE8, SIGNED, b"\xff"), ("c", VALUE64, SIGNED, e.u64(1 << 63)),
         ("d", VALUE16, HEX, e.pack("H", 0xabc)), ("e", VALUE32, PID, e.u32(-1)), ("f", VALUE16, HEX_BYTES, b"\1\2"))
e.values(("a", VALUE32, ERRNO, e.u32(2)), ("b", VALUE32, ERRNO, e.u32(0)), ("c", VALUE32, ERRNO, e.u32(-5000)))
e.values(("a", VALUE32, TIME, e.u32(-1)), ("b", VALUE64, TIME, e.u64(1 << 32)), ("c", VALUE64, TIME, e.u64(1 << 62)))
e.values(("a", VALUE8, BOOLEAN, b"\0"), ("b", VALUE32, BOOLEAN, e.u32(1)), ("c", VALUE8, BOOLEAN, b"\xff"),
         ("d", VALUE32, BOOLEAN, e.u32(-1)))
e.values(("a", VALUE32, FLOAT, e.pack("f", 3.14)), ("b", VALUE64, FLOAT, e.pack("d", 1 / 3)), ("c", VALUE32, FLOAT, e.u32(0xff800000)))
e.values(("a", VALUE128, UUID, bytes(range(16))), ("b", VALUE16, PORT, b"\0\x50"), ("c", VALUE32, IP_ADDRESS, b"\x7f\0\0\1"),
         ("d", VALUE128, IP_ADDRESS, bytes(15) + b"\1"), ("e", VALUE128, OLD_IP_ADDRESS, b"\xfe\x80" + bytes(14)))
e.values(("a", VALUE8, FLOAT, b"\7"), ("b", VALUE128, SIGNED, bytes(16)), ("c", ZSTRING8, UUID, b"x\0"), ("d", VALUE64, UTF, e.u64(65)))
--
trace.a=255 trace.b=-1 trace.c=-9223372036854775808 trace.d=0xabc trace.e=-1 trace.f=0102
trace.a=ENOENT trace.b=0 trace.c=-5000
trace.a=1969-12-31T23:59:59Z trace.b=2106-02-07T06:28:16Z trace.c=4611686018427387904
trace.a=false trace.b=true trace.c=255 trace.d=-1
trace.a=3.14 trace.b=0.3333333333333333 trace.c=-inf
trace.a=00010203-0405-0607-0809-0a0b0c0d0e0f trace.b=80 trace.c=127.0.0.1 trace.d=::1 trace.e=fe80::
trace.a=7 trace.b=00000000000000000000000000000000 trace.c=x trace.d=65
END
}

@test "each format of text" {
	shows eventheader_fields <<'END'
e = Provider(t)
e.values(("a", VALUE8, LATIN1, b"\xfe"), ("b", ZSTRING8, LATIN1, b"\xe9t\xe9\0"), ("c", VALUE16, UTF, e.wide("Ā", 2)),
         ("d", VALUE32, UTF, e.wide("😀", 4)), ("e", BINARY, UTF, e.counted(b"hi")), ("f", ZSTRING8, HEX_BYTES, b"hi\0"))
e.values(*((name, BINARY, UTF_WITH_BOM, e.counted("\ufeffé".encode(name))) for name in "utf8 utf-16le utf-16be utf-32le utf-32be".split()))
e.values(("a", ZSTRING16, XML, "\ufeff<a/>\0".encode("utf-16be")), ("b", ZSTRING32, JSON, e.wide("{}\0", 4)))
e.values(("a", ZSTRING16, UTF, e.wide("\ud800a\ud800\0", 2)), ("b", VALUE32, UTF, e.u32(0x110000)), ("c", ZSTRING8, UTF, b"\xff\n\0"))
--
trace.a=þ trace.b=été trace.c=Ā trace.d=😀 trace.e=hi trace.f=6869
trace.utf8=é trace.utf-16le=é trace.utf-16be=é trace.utf-32le=é trace.utf-32be=é
trace.a=<a/> trace.b={}
trace.a="\xed\xa0\x80a\xed\xa0\x80" trace.b="\xf4\x90\x80\x80" trace.c="\xff\n"
END
}

@test "long text is converted whole" {
	build_traced perf.data <<'END'
e = Provider(t)
for size in 2048, 2049, 60000:
    e.values(("a", COUNTED8, LATIN1, e.counted(b"\xe9" * size)))
END
	mount_perffs perf.data
	assert_equal "$(jq -c -s 'map(.trace.a | select(test("^é+$")) | length)' "$MNT/jsonl/sample.jsonl")" "[2048,2049,60000]"
}

@test "a counted value with a format of fixed size can be null" {
	shows eventheader_fields <<'END'
e = Provider(t)
for encoding in COUNTED8, BINARY:
    e.values(("a", encoding, SIGNED, e.counted(b"")), ("b", encoding, SIGNED, e.counted(e.u32(-2))),
             ("c", encoding, SIGNED, e.counted(b"abc")), ("d", encoding, IP_ADDRESS, e.counted(b"\x0a\0\0\1")),
             ("e", encoding, DEFAULT, e.counted(b"")))
--
trace.a=null trace.b=-2 trace.c=616263 trace.d=10.0.0.1 trace.e=""
trace.a=null trace.b=-2 trace.c=616263 trace.d=10.0.0.1 trace.e=""
END
}

@test "arrays and structs nest" {
	shows eventheader_fields <<'END'
e = Provider(t)
d = e.define
e.event("E", d("a", VALUE16, SIGNED, count=2) + d("b", ZSTRING8 | COUNTED_ARRAY) + d("c", VALUE8 | COUNTED_ARRAY),
        e.pack("2hH", -1, 2, 2) + b"x,y\0z\0" + e.pack("H", 0))
rows = d("rows", STRUCT | COUNTED_ARRAY, 2) + d("at", STRUCT, 1) + d("x", VALUE8) + d("y", VALUE8, count=2) + d("last", VALUE8)
e.event("E", rows, e.pack("H", 0) + b"\7")
e.event("E", d("claims_more", STRUCT, 20, count=2) + d("x", VALUE8), b"\1\2")
e.event("E", d("s", STRUCT, 1) * 16 + d("x", VALUE8), b"\1")
e.event("E", rows, e.pack("H", 2) + b"\1\2\3\4\5\6\7")
--
trace.a=-1,2 trace.b="x\x2cy,z" trace.c=""
trace.rows="" trace.last=7
trace.claims_more.0.x=1 trace.claims_more.1.x=2
trace.s.s.s.s.s.s.s.s.s.s.s.s.s.s.s.s.x=1
trace.rows.0.at.x=1 trace.rows.0.y=2,3 trace.rows.1.at.x=4 trace.rows.1.y=5,6 trace.last=7
END
	assert_equal "$(tail -n 1 "$MNT/jsonl/sample.jsonl" | jq -c .trace.rows)" '[{"at":{"x":1},"y":[2,3]},{"at":{"x":4},"y":[5,6]}]'
}

@test "no name makes a key twice, or breaks the line" {
	shows eventheader_fields <<'END'
e = Provider(t)
d = e.define
e.values(*((name, VALUE8, DEFAULT, b"\1") for name in ["a", "a", "a#2", "", "common_pid", "b c=\n", "http.method", b"\xff", "\\xff"]))
e.event("E", d("s.x", VALUE8) + d("s", STRUCT, 2) + d("x", VALUE8) * 2 + d("s.x", VALUE8) + d("x", VALUE8), b"\1\2\3\4\5")
--
trace.a=1 trace.a#2=1 trace.a#2#3=1 trace.#4=1 trace.common_pid#5=1 trace.b\x20c\x3d\n=1 trace.http.method=1 trace.\xff=1 trace.\\xff#9=1
trace.s.x#1=1 trace.s.x=2 trace.s.x#4=3 trace.s.x#5=4 trace.x=5
END
}

@test "damage ends the fields, and is named" {
	shows eventheader_fields <<'END'
e = Provider(t)
d = e.define
good = d("a", VALUE8)
e.event("E", good + d("b", VALUE64 | COUNTED_ARRAY), b"\1\xff\xff")
e.event("E", good + d("b", COUNTED32), b"\1\xff\xff")
e.event("E", good + d("b", 14), b"\1")
e.event("E", good + d("b", STRUCT | COUNTED_ARRAY), b"\1\xff\xff")
e.event("E", good + d("b", VALUE8, count=0), b"\1")
e.event("E", good + d("s", STRUCT, 1) * 17 + good, b"\1\1")
e.event("E", good + d("b" * 900, VALUE8), b"\1\1")
e.event("E", good + b"b", b"\1")
e.event("E", good, b"\1", extensions=[(9, b"xy")])
e.event(None, b"", b"\1")
e.event("E", good, b"\1" * 20)
t.sample(e.encode("E")[:8] + e.pack("HH", 999, METADATA))
--
trace.a=1 damage="a value needs 8 bytes, 5 left" raw=...
trace.a=1 damage="a counted value needs 262140 bytes, 5 left" raw=...
trace.a=1 damage="a field has the unknown encoding 14" raw=...
trace.a=1 damage="a struct has no fields" raw=...
trace.a=1 damage="a fixed array is empty or also counted" raw=...
trace.a=1 damage="structs are nested more than 16 deep" raw=...
trace.a=1 damage="a key would be longer than 896 bytes" raw=...
trace.a=1 damage="a name in the metadata needs 2 bytes, 1 left" raw=...
trace.a=1 damage="an extension of kind 9 and 2 bytes is unknown or repeated" raw=...
damage="it has no metadata, so its fields are unknown" raw=...
trace.a=1 raw=...
damage="an extension needs 999 bytes, 0 left" raw=...
END
}

@test "hostile counts cannot make a line of any length" {
	build_traced perf.data <<'END'
e = Provider(t)
e.event("E", e.define("s" * 40, STRUCT, 1, count=65535) * 16 + e.define("x", VALUE8), bytes(60000))
e.event("E", e.define("x", VALUE8) * 20000, bytes(600))
END
	mount_perffs perf.data
	assert_match "$MNT/problems" "over 64 times the payload's size"
	assert_match "$MNT/problems" "more than 512 fields"
	(($(wc -c <"$MNT/records/sample.txt") < 70 * 61000))
	assert_sound_lines
}

@test "a tracepoint that is not named as a provider has only its format's fields" {
	shows payloads <<'END'
e = Provider(t, "App_L5", "big")
e.event(None)
--
trace.eventheader_flags=1 trace.version=0 trace.id=0 trace.tag=0 trace.opcode=0 trace.level=5
END
}

random_events_give_sound_lines() {
	build_traced perf.data <<'END'
import random
chooser = random.Random(7)
e = Provider(t)
for _ in range(2000):
    definitions = b""
    for _ in range(chooser.randrange(8)):
        encoding = chooser.choice([STRUCT, STRUCT, *range(1, 14)])
        definitions += e.define(chooser.choice(["a", "b", "a.b", "a.0", "0", "a#2", "", "a b;c"]),
                                encoding | chooser.choice([0, 0, 0, COUNTED_ARRAY]), chooser.randrange(4 if encoding == STRUCT else 20),
                                count=chooser.choice([None] * 6 + [2]))
    data = bytearray(e.encode("E", definitions, bytes(chooser.choices([0, 0, 0, 0, 1, 2, 0xd8, 0xfe, 0xff], k=chooser.randrange(90)))))
    if chooser.random() < 0.3:
        data[chooser.randrange(len(data))] = chooser.randrange(256)
    t.sample(bytes(data[:chooser.choice([999] * 9 + [chooser.randrange(30)])]))
END
	mount_perffs perf.data
	assert_equal "$(wc -l <"$MNT/records/sample.txt")" 2000
	assert_sound_lines
}

@test "random events give sound lines" {
	in_both_orders random_events_give_sound_lines
}
