/*
 * Frames of many shapes, for tests/unwind/steps.py to stop at every instruction of traced().
 * It first prints where each of its files is loaded.
 */
#define _GNU_SOURCE
#include <alloca.h>
#include <link.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline))

static volatile int sink;
static volatile double scale = 1.5;

KEEP static int leaf(int n)
{
	return sink + n;
}

KEEP static int many_registers(int a, int b, int c, int d)
{
	int first = leaf(a);
	int second = leaf(b);
	int third = leaf(c);
	return first * a + second * b + third * c + leaf(d) * d;
}

KEEP static int variable_size(int size)
{
	volatile char *room = alloca(size);
	room[0] = 1;
	return leaf(size) + room[0];
}

KEEP static int realigned(int size)
{
	volatile char room[size];
	_Alignas(64) volatile char aligned[64];
	room[0] = aligned[0] = 1;
	return variable_size(size) + room[0] + aligned[0];
}

KEEP static int large(int n)
{
	volatile char room[1500];
	room[n] = 1;
	return leaf(n) + room[n];
}

KEEP static double floating(double x)
{
	double before = x * scale;
	return before + leaf(1) * x + leaf(2);
}

KEEP static int variadic(int count, ...)
{
	va_list list;
	int sum = 0;
	va_start(list, count);
	while (count--)
		sum += leaf(va_arg(list, int));
	va_end(list);
	return sum;
}

KEEP static int recursive(int depth)
{
	if (!depth)
		return sink;
	sink = recursive(depth - 1);
	return depth;
}

KEEP static int tail_call(int n)
{
	return large(leaf(n) & 7);
}

KEEP static int choose(int n)
{
	switch (n) {
	case 0:
		return leaf(3) + 1;
	case 1:
		return tail_call(n) + 2;
	case 2:
		return recursive(n) + 3;
	case 3:
		return variadic(2, n, n) + 4;
	case 4:
		return (int)floating(n);
	default:
		return 0;
	}
}

KEEP static int compare(const void *a, const void *b)
{
	return leaf(*(const int *)a) - *(const int *)b;
}

KEEP static void handler(int number)
{
	sink = leaf(number);
}

KEEP static void traced(int one)
{
	int pair[] = { 2, one };
	sink = many_registers(one, one + 1, sink, one + 2);
	sink = realigned(40 * one);
	for (int n = 0; n < 6 * one; n++)
		sink = choose(n);
	qsort(pair, 2, sizeof(*pair), compare);
	sink = 0;
}

static int print_file(struct dl_phdr_info *file, size_t size, void *program)
{
	const char *name = file->dlpi_name[0] ? file->dlpi_name : program;
	return printf("%lx %s\n", (unsigned long)file->dlpi_addr, name) < 0;
}

int main(int count, char **words)
{
	void (*volatile run)(int) = traced;
	dl_iterate_phdr(print_file, words[0]);
	fflush(stdout);
	signal(SIGUSR1, handler);
	run(count);
	return 0;
}
