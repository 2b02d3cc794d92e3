// Each kind of A64 branch, taken and not. It needs no relocation, so its object serves as a module.
	.arch armv8.3-a
	.text
	.global start, _text
_text:
	.type start, %function
start:	mov x19, #6
1:	tbz x19, #0, 2f
	bl direct
2:	tbnz x19, #1, 3f
	adr x1, direct
	blr x1
3:	adr x1, signed
	paciza x1
	blraaz x1
	isb
	wfe
	cmp x19, #3
	b.lt 4f
	mov x8, #172	// getpid
	svc #0
4:	subs x19, x19, #1
	cbz x19, 5f
	adr x1, 1b
	br x1
5:	mov x8, #93	// exit
	mov x0, #0
	svc #0
	.size start, . - start

	.type direct, %function
direct:	cbnz x19, 1f
	nop
1:	ret
	.size direct, . - direct

	.type signed, %function
signed:	paciasp
	b 1f
	nop
1:	retaa
	.size signed, . - signed
