// AArch64. The instruction after the call starts a loop, so the call ends its basic block.
	.global start
	.type start, %function
start:
	mov x19, 5
1:	mov x20, 3
	bl leaf
2:	subs x20, x20, 1
	b.ne 2b
	subs x19, x19, 1
	b.ne 1b
	mov x0, 0
	mov x8, 93
	svc 0
	ret
	.size start, . - start

	.type leaf, %function
leaf:
	ret
	.size leaf, . - leaf
