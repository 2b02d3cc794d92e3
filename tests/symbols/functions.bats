#!/usr/bin/env bats
# Where a function ends, and that no two have one name.

load ../helpers
load symbols

# sample_symbols FILE REGEX: writes perf.data, with a sample in each function whose symbol matches.
sample_symbols() {
	nm "$1" | awk -v pattern="$2" '$2 ~ /^[tTW]$/ && $3 ~ pattern { print $1 }' | sort -u >addresses
	symbols_capture perf.data "$1" <<-'PY'
		program = Elf(ARGS[0]).map(c)
		hit(c, *(program.base + int(line, 16) for line in open("addresses")))
	PY
}

address_of() {
	nm "$1" | sed -n "s/^0*\(.*\) [tT] $2$/0x\1/p"
}

@test "a symbol without a size ends where the unwind table has the next function, with any toolchain" {
	need clang ld.gold ld.lld
	cat >work.c <<-'END'
		__asm__(".text\n.globl stub\n.type stub,%function\nstub: ret\n.balign 16");
		static __attribute__((noinline)) int hidden(volatile int *at) { return *at; }
		int entry(int *at) { return hidden(at) + 1; }
	END
	local compiler linker
	for compiler in 'gcc -fno-toplevel-reorder' clang; do
		for linker in bfd gold lld; do
			$compiler -O1 -shared -fPIC "-fuse-ld=$linker" -Wl,--build-id -o full work.c
			strip -o work.so full
			symbols_capture perf.data <<-'PY'
				library = Elf("full").map(c, f"{Path.cwd()}/work.so")
				hit(c, library.at("stub"), library.at("hidden", 1), library.at("entry", 1))
			PY
			mount_perffs perf.data
			printf '%s 1\n' "[work.so+$(address_of full hidden)]" entry stub | assert_functions
		done
	done
}

@test "a symbol without a size ends with its section" {
	assemble program <<-'END'
		.type last, %function; last: .zero 16
		.section .more, "ax"; .zero 32
	END
	symbols_capture perf.data <<-'PY'
		program = Elf("program").map(c)
		hit(c, program.at("last", 15), program.at("last", 16))
	PY
	mount_perffs perf.data
	assert_names last '[unknown]'
}

@test "a program without section headers has the functions of its unwind table" {
	sample_spin
	local hot main
	hot=$(address_of spin hot) main=$(address_of spin main)
	# e_shoff, then e_shnum and e_shstrndx.
	dd if=/dev/zero of=spin bs=1 seek=40 count=8 conv=notrunc status=none
	dd if=/dev/zero of=spin bs=1 seek=60 count=4 conv=notrunc status=none
	mount_perffs spin.data
	printf '[spin+%s] 1\n' "$hot" "$main" | sort | assert_functions
}

@test "each stub has the name of what it calls, with any linker: lazy, through the GOT, or an ifunc" {
	[[ $(uname -m) == x86_64 ]] || skip "this is no x86-64 machine"
	need ld.gold ld.lld aarch64-linux-gnu-gcc
	cat >calls.c <<-'END'
		int getpid(void), getppid(void), (*volatile pointer)(void);
		static int one(void) { return 1; }
		static void *pick_one_of_them(void) { return one; }
		static int picked(void) __attribute__((ifunc("pick_one_of_them")));
		int main(void) { pointer = getppid; return getpid() + getppid() + picked(); }
	END
	local way tools flags
	for way in x86_64\ -fuse-ld={bfd,gold,lld} 'x86_64 -Wl,-z,ibtplt' 'x86_64 -fuse-ld=lld -Wl,-z,force-ibt' 'x86_64 -no-pie' \
		'aarch64 -O0' 'aarch64 -no-pie -Wl,-z,force-bti' {x86_64,aarch64}\ -static; do
		echo "$way"
		read -ra flags <<<"$way"
		tools=${flags[0]}-linux-gnu-
		"${tools}gcc" "${flags[@]:1}" -fPIE -Wl,--build-id -o calls calls.c 2>warnings
		"${tools}objdump" --disassemble=main calls | sed -En 's/.*\s(call|bl)\s+([0-9a-f]+) .*/\2/p' >targets
		symbols_capture perf.data <<-'PY'
			program = Elf("calls").map(c)
			hit(c, *(program.base + int(line, 16) + 4 for line in open("targets")))
		PY
		mount_perffs perf.data
		if [[ $way == *static ]]; then
			assert_match "$MNT/profile/script.txt" ' picked@plt\+0x4 '
		else
			assert_names getpid@plt getppid@plt picked@plt
		fi
		unmount_perffs
	done
}

@test "the stubs of 32-bit programs have their names" {
	need i686-linux-gnu-gcc arm-linux-gnueabihf-gcc
	echo 'int getpid(void), getppid(void); int main(void) { return getpid() + getppid(); }' >calls.c
	local way
	for way in i686-linux-gnu-\ {-pie,-no-pie,-Wl\,-z\,ibtplt} 'arm-linux-gnueabihf- -marm'; do
		"${way% *}gcc" "${way#* }" -Wl,--build-id -o calls calls.c
		"${way% *}objdump" --disassemble=main calls | sed -En 's/.*\s([0-9a-f]+) <getp+id@plt>$/\1/p' >targets
		symbols_capture perf.data <<-'PY'
			program = Elf("calls").map(c)
			hit(c, *(program.base + int(line, 16) + 4 for line in open("targets")))
		PY
		mount_perffs perf.data
		assert_names getpid@plt getppid@plt
	done
}

@test "C++ overloads have their parameters, and the parts of one function share its name" {
	cat >shapes.cc <<-'END'
		struct Base { virtual ~Base(); };
		struct Shape : Base { ~Shape(); int area(); int area() const;
			template <class T> void scale(T); template <class T> void scale(T, T); };
		Base::~Base() {}
		Shape::~Shape() {}
		int Shape::area() { return 1; }
		int Shape::area() const { return 2; }
		template <> void Shape::scale(int) {}
		template <> void Shape::scale(int, int) {}
		template <> void Shape::scale(Base *) {}
		extern "C" void draw(void) {}
		void draw(Shape) {}
		void alone(int) {}
		asm(".text; .type _Z5alonei.cold, %function; _Z5alonei.cold: nop; .size _Z5alonei.cold, 1");
	END
	c++ -shared -fPIC -o shapes shapes.cc
	sample_symbols shapes 'Shape|draw|alone'
	mount_perffs perf.data
	assert_functions <<-'END'
		Shape::area() 1
		Shape::area() const 1
		Shape::scale<Base*> 1
		Shape::scale<int>(int) 1
		Shape::scale<int>(int, int) 1
		Shape::~Shape 2
		alone 2
		draw 1
		draw(Shape) 1
	END
}

@test "namesakes have their source file, or else their address, with any linker" {
	need ld.gold ld.lld
	mkdir one two
	local file linker
	for file in a.c b.c one/same.c two/same.c; do
		echo 'static __attribute__((used)) void helper(void) {}' >"$file"
	done
	echo 'void helper(void) {}' >global.c
	for linker in bfd gold lld; do
		cc -shared -fPIC "-fuse-ld=$linker" -o library a.c b.c {one,two}/same.c global.c
		sample_symbols library '^helper$'
		mount_perffs perf.data
		{
			echo 'helper 1'
			sed -n '3,4s/^0*\(.*\)/helper@0x\1 1/p' addresses
			printf 'helper@%s 1\n' a.c b.c
		} | assert_functions
	done
}

@test "a library's old version of a function is told from the current one, stripped or not" {
	cat >versions.c <<-'END'
		__attribute__((symver("work@V1"))) void old(void) {}
		__attribute__((symver("work@@V2"))) void new(void) {}
	END
	echo 'V1 { global: work; local: *; }; V2 { global: work; } V1;' >versions.map
	gcc -shared -fPIC -Wl,--version-script=versions.map -o library versions.c
	sample_symbols library '^(old|new)$'
	objcopy -N old -N new library
	mount_perffs perf.data
	printf '%s 1\n' work work@V1 | assert_functions
	assert_match "$MNT/profile/script.txt" 'work@@V2'
	strip library
	mount_perffs perf.data
	printf '%s 1\n' work work@compat | assert_functions
}

@test "namesakes in the kernel have their offsets, however far apart they are" {
	local count
	for count in 4 2000; do
		symbols_capture perf.data "$count" <<-'PY'
			names = ["_text", "show", "alone", *(f"filler{n}" for n in range(int(ARGS[0]))), "show", "_etext"]
			Path("kallsyms").write_text("".join(f"{KERNEL_BASE + 16 * n:x} t {name}\n" for n, name in enumerate(names)))
			map_kernel(c)
			hit(c, *(KERNEL_BASE + 16 * n for n in (1, 2, len(names) - 2)), mode="kernel")
		PY
		mount_perffs perf.data kallsyms=kallsyms
		printf 'alone 1\nshow@0x10 1\nshow@0x%x 1\n' $((16 * (count + 3))) | assert_functions
	done
}

@test "OCaml's names read as in their source, and Rust's instances are told apart" {
	# shellcheck disable=SC2016 # The dollars are the compiler's.
	printf '"%s": .zero 16\n' camlShop__total_42 camlDune__exe__Main.run_7 'camlShop$add_9' 'camlShop__$2b$2b_3' camlShop__fun_1 \
		camlShop__fun_2 caml_alloc_1 _ZN17handle_everything4drop17h{0123456789abcdef,fedcba9876543210}E | assemble names
	sample_symbols names '^(caml|_Z)'
	mount_perffs perf.data
	{
		printf '%s 1\n' Dune.exe.Main.run Shop.++ Shop.add Shop.fun_1 Shop.fun_2 Shop.total caml_alloc_1
		tail -n 2 addresses | sed 's/^0*\(.*\)/handle_everything::drop@0x\1 1/'
	} | assert_functions
}

@test "a mapping that is not executable names no code" {
	compile_program spin
	symbols_capture perf.data <<-'PY'
		spin = Elf("spin")
		hit(c, spin.map(c).at("hot"), spin.map(c, base=1 << 32, prot=1).at("hot"), spin.map(c, base=2 << 32, prot=0).at("hot"))
	PY
	mount_perffs perf.data
	assert_names hot '[unknown]' '[unknown]'
}

@test "a stripped Go program has the names of its symbols, however it is linked" {
	need go
	cat >main.go <<-'END'
		package main

		//go:noinline
		func grind() { println() }
		func main()  { grind() }
	END
	local flags
	for flags in -buildmode=exe -buildmode=pie '-buildmode=pie -ldflags=-linkmode=external'; do
		# shellcheck disable=SC2086 # Several words.
		GOCACHE=$BATS_FILE_TMPDIR/cache go build $flags -o program main.go
		sample_symbols program '^(main\\.(grind|main)|runtime\\.mallocgc)$'
		strip program
		mount_perffs perf.data
		printf '%s 1\n' main.grind main.main runtime.mallocgc | assert_functions
		assert_no_problems
	done
}

# go_program RELEASE WORD [PYTHON]: a stripped ./program with that release's table, which the code may change.
go_program() {
	echo 'start: .zero 64' | assemble full
	symbols_capture perf.data "$@" <<-'PY'
		from builder.runtimes import gopclntab
		program = Elf("full").map(c, f"{Path.cwd()}/program")
		table = bytearray(gopclntab(ARGS[0], program.symbols["start"], ["main.one", "main.two", "main.three"], int(ARGS[1])))
		exec("".join(ARGS[2:]))
		Path("table").write_bytes(table)
		hit(c, *(program.at("start", offset) for offset in (0, 31, 47, 48)))
	PY
	objcopy --strip-all --add-section .gopclntab=table full program
}

@test "the tables of all Go releases are read" {
	local release word
	for release in 1.2 1.16 1.18 1.20; do
		for word in 4 8; do
			go_program "$release" "$word"
			mount_perffs perf.data
			assert_names main.one main.two main.three '[unknown]'
		done
	done
}

@test "a damaged Go table names what comes before the damage, and is a problem" {
	go_program 1.20 8 'table[92:96] = b"\xff\xff\xff\x7f"'
	mount_perffs perf.data
	assert_names main.one main.two '[unknown]' '[unknown]'
	assert_match "$MNT/problems" "kind=truncated area=symbols subject=$PWD/program cause=\".gopclntab, at 0x"
	go_program 1.20 8 'table[0] = 0'
	mount_perffs perf.data
	assert_binary program no-symbols program
	assert_match "$MNT/problems" 'area=symbols .*no known Go release'
}
