@ Each kind of A32 and T32 branch, taken and not, and the ways between the two.
	.syntax unified
	.arch armv7-a
	.text
	.global start
	.arm
	.type start, %function
start:	mov r4, #40
1:	blx thumb
	bl arm_leaf
	tst r4, #1
	blne arm_frame
	adr r1, arm_single
	blx r1
	and r1, r4, #1
	add pc, pc, r1, lsl #2
	udf #0
	nop
	isb
	subs r4, r4, #1
	bne 1b
	mov r0, #0
	mov r7, #1	@ exit
	svc #0
	.size start, . - start

	.type arm_leaf, %function
arm_leaf:
	tst r4, #2
	bxeq lr
	mov pc, lr
	.size arm_leaf, . - arm_leaf

	.type arm_frame, %function
arm_frame:
	push {r4, lr}
	mul r0, r4, r4
	pop {r4, pc}
	.size arm_frame, . - arm_frame

	.type arm_single, %function
arm_single:
	push {lr}
	pop {pc}
	.size arm_single, . - arm_single

	.thumb
	.type thumb, %function
thumb:	push {r4, lr}
	ands r0, r4, #3
	cbz r0, 1f
	bl thumb_wide
1:	cbnz r0, 2f
	blx arm_leaf
2:	ands r0, r4, #1
	tbb [pc, r0]
3:	.byte (4f - 3b) / 2, (5f - 3b) / 2
4:	movs r7, #20	@ getpid
	svc #0
5:	cmp r4, #20
	bgt.n 6f
	nop
6:	blt.w 7f
	ldr r1, =thumb_single
	blx r1
7:	b.n 8f
	nop
8:	b.w 9f
	nop
9:	isb
	pop {r4, pc}
	.size thumb, . - thumb
	.ltorg

	.type thumb_wide, %function
thumb_wide:
	push {r8, lr}
	bl thumb_leaf
	pop {r8, pc}
	.size thumb_wide, . - thumb_wide

	.type thumb_single, %function
thumb_single:
	str lr, [sp, #-4]!
	ldr pc, [sp], #4
	.size thumb_single, . - thumb_single

	.type thumb_leaf, %function
thumb_leaf:
	cmp r0, #2
	it eq
	bxeq lr
	bx lr
	.size thumb_leaf, . - thumb_leaf
