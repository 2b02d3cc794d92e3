#!/usr/bin/env bats
# Every sample field, in both byte orders.

load ../helpers
load decodes

@test "all fields at once, in the kernel's order" {
	ONLY_PROBLEM='area=stack .*not unwound' decodes <<'END'
c.arch("x86_64")
c.event("all", sample_type=(1 << 24) - 1, sample_regs_user=1, sample_regs_intr=2)
c.sample(ip=0x1, pid=2, tid=3, time=4, addr=0x5, stream_id=6, cpu=7, period=8, read=[counter(9)], callchain=[0xa],
         raw=b"\x01\x02\x03\x04", branch_stack=[branch(0xb, 0xc)], regs_user=[0xd], stack_user=b"\x11" * 8, weight=1 << 40,
         data_src=2, transaction=2, regs_intr=[0xe], phys_addr=0xf, cgroup=16, data_page_size=17, code_page_size=18,
         aux=bytes(range(8)))
--
sample: time=4 cpu=7 pid=2 tid=3 mode=user ip=0x1 addr=0x5 period=8 weight=1099511627776 phys_addr=0xf cgroup=16 \
data_page_size=17 code_page_size=18 data_src=0x2 mem.op=load transaction=transaction read.value=9 id=100 stream_id=6 event=all \
callchain=0xa branch.from=0xb branch.to=0xc regs_user.abi=64 regs_user.ax=0xd regs_intr.abi=64 regs_intr.bx=0xe \
stack_user.size=8 stack_user.dyn_size=8 stack_user.data=1111111111111111 aux=0001020304050607 raw=01020304
END
}

@test "modes, misc bits and extreme values" {
	decodes <<'END'
c.event("e", sample_type="ip tid time callchain")
c.sample(ip=-1, pid=-1, time=-1, mode="kernel", misc=1 << 14, callchain=[CONTEXT_KERNEL, 0, CONTEXT_USER_DEFERRED, 0x77])
c.sample(mode="hypervisor")
c.sample(mode="guest_kernel", misc=1 << 9)
c.sample(mode="unknown")
--
sample: time=18446744073709551615 pid=-1 tid=-1 mode=kernel ip=0xffffffffffffffff exact_ip=1 event=e \
callchain=0xffffffffffffff80,0x0,0xfffffffffffffd80,0x77
sample: time=0 pid=0 tid=0 mode=hypervisor ip=0x0 event=e callchain=""
sample: time=0 pid=0 tid=0 mode=guest_kernel misc=0x204 ip=0x0 event=e callchain=""
sample: time=0 pid=0 tid=0 ip=0x0 event=e callchain=""
END
}

@test "counter values, alone and in groups" {
	decodes <<'END'
alone = c.event("alone", sample_type="id read", read_format="total_time_running id lost")
group = c.event("group", sample_type="id read", read_format="total_time_enabled total_time_running id group lost")
plain = c.event("plain", sample_type="id read", read_format="group")
c.sample(alone, read=[counter(1, id=100, lost=2)], time_running=3)
c.sample(group, read=[counter(1, id=200, lost=2), counter(3, id=300, lost=4)], time_enabled=5, time_running=6)
c.sample(plain, read=[counter(7), counter(8)])
--
sample: mode=user read.time_running=3 read.value=1 read.id=100 read.lost=2 id=100 event=alone
sample: mode=user read.time_enabled=5 read.time_running=6 read.value=1,3 read.id=200,300 read.lost=2,4 id=200 event=group
sample: mode=user read.value=7,8 id=300 event=plain
END
}

@test "branch stacks with their flags, index and counters" {
	decodes <<'END'
plain = c.event("plain", sample_type="id branch_stack", branch_sample_type="any")
full = c.event("full", sample_type="id branch_stack", branch_sample_type="any hw_index counters")
c.sample(plain)
c.sample(plain, branch_stack=[branch(1, 2, mispred=1, cycles=0x8001, type=4, priv=1),
                              branch(3, 4, predicted=1, in_tx=1, spec=1, type=15, new_type=0, priv=2),
                              branch(5, 6, abort=1, spec=2, type=15, new_type=3, reserved=1)])
c.sample(full, hw_idx=-1, branch_stack=[branch(1, 2, counters=0x21), branch(3, 4, counters=3)])
--
sample: mode=user id=100 event=plain branch.from="" branch.to=""
sample: mode=user id=100 event=plain branch.from=0x1,0x3,0x5 branch.to=0x2,0x4,0x6 branch.mispred=1,0,0 branch.predicted=0,1,0 \
branch.in_tx=0,1,0 branch.abort=0,0,1 branch.cycles=32769,0,0 branch.type=call,fault_algn,arch_1 \
branch.spec=na,spec_wrong_path,non_spec_correct_path branch.priv=user,kernel,unknown branch.reserved=0x0,0x0,0x1
sample: mode=user id=200 event=full branch.hw_idx=-1 branch.from=0x1,0x3 branch.to=0x2,0x4 branch.counters=0x21,0x3
END
}

# registers ARCH ABI NUMBER=NAME...
registers() {
	local arch=$1 abi=$2 mask=0 values="" expected="" pair
	shift 2
	for pair in "$@"; do
		mask=$((mask | 1 << ${pair%=*}))
		values+="0x${pair%=*},"
		expected+=" regs_user.${pair#*=}=0x${pair%=*}"
	done
	decodes <<END
c.arch("$arch")
c.event("e", sample_type="regs_user", sample_regs_user=$mask % (1 << 64))
c.sample(regs_user=[$values], regs_abi=$((abi / 32)))
--
sample: mode=user event=e regs_user.abi=$abi$expected
END
}

@test "registers have their architecture's names" {
	registers x86_64 64 0=ax 7=sp 8=ip 9=flags 16=r8 23=r15 32=xmm0_lo 63=xmm15_hi
	registers i686 32 6=bp 15=gs
	registers aarch64 64 0=x0 29=x29 30=lr 31=sp 32=pc 46=vg
	registers aarch64 32 0=r0 13=sp 15=pc
	registers armv7l 32 10=r10 11=fp 14=lr
	registers riscv64 64 0=pc 1=ra 10=a0 31=t6
	registers ppc64le 64 31=r31 32=nip 36=link 44=mmcra
	registers s390x 64 15=r15 16=fp0 33=pc
	registers loongarch64 64 0=pc 31=r31
	registers vax 32 0=reg0 5=reg5
}

@test "absent registers and stacks, part of a stack, and SIMD registers" {
	ONLY_PROBLEM='area=stack .*not unwound' decodes <<'END'
c.arch("x86_64")
c.event("e", sample_type="regs_user stack_user weight", sample_regs_user=1 | 1 << 24 | 1 << 40, size=176, sample_simd_regs_enabled=1)
c.sample(weight=1)
c.sample(regs_user=[1, 2, 3], simd=([[4, 5], [6, 7]], [[8]]), stack_user=b"\xaa\xbb" + bytes(14), dyn_size=2, weight=2)
--
sample: mode=user weight=1 event=e regs_user.abi=none stack_user.size=0 stack_user.dyn_size=0 stack_user.data=""
sample: mode=user weight=2 event=e regs_user.abi=64 regs_user.ax=0x1 regs_user.r16=0x2 regs_user.ssp=0x3 regs_user.vector_qwords=2 \
regs_user.vectors=0x4,0x5,0x6,0x7 regs_user.pred_qwords=1 regs_user.predicates=0x8 \
stack_user.size=16 stack_user.dyn_size=2 stack_user.data=aabb
END
}

@test "weights, data sources and transactions" {
	decodes <<'END'
c.event("e", sample_type="weight_struct data_src transaction")
c.sample(weight_struct=(70000, 2, 3), data_src=0x10268100142, transaction=0xff00000026)
c.sample(data_src=4 | 4 << 5 | 1 << 23 | 1 << 25 | 13 << 33 | 1 << 37 | 2 << 38 | 4 << 40 | 3 << 43 | 9 << 46)
--
sample: mode=user weight=70000 weight2=2 weight3=3 data_src=0x10268100142 mem.op=load mem.lvl=hit,l1 mem.snoop=none \
mem.dtlb=hit,l1,l2 mem.lvl_num=l1 mem.blk=na transaction=transaction,sync,conflict transaction_abort=0xff event=e
sample: mode=user weight=0 weight2=0 weight3=0 data_src=0x25cba02800084 mem.op=store mem.lvl=miss mem.snoop=hitm mem.lock=locked \
mem.lvl_num=ram mem.remote=1 mem.snoopx=peer mem.blk=addr mem.hops=3 mem.region=mem1 transaction="" event=e
END
}

@test "real registers and stack dumps agree with perf script" {
	[[ $(uname -m) == x86_64 ]] || skip "the register names are x86's"
	record_program perf.data spin -F 500 --call-graph dwarf,64
	mount_perffs perf.data
	perf script -i perf.data -G -F uregs | grep -oE '\b(AX|SP|IP|R15):0x[0-9a-f]+' | tr 'A-Z:' 'a-z=' | sort >expected.txt
	[[ -s expected.txt ]]
	grep -oP 'regs_user\.\K(ax|sp|ip|r15)=\S+' "$MNT/records/sample.txt" | sort | diff expected.txt -
	assert_match "$MNT/records/sample.txt" ' stack_user.size=64 stack_user.dyn_size=64 stack_user.data=[0-9a-f]{128}$'
}
