/*
 * An AArch64 program with no C library, whose branches are hard to predict. It ends by printing its
 * mappings. With -DLIBRARY it is only the sort, and with -DLINKED only the rest.
 */
#ifndef ROUNDS
#define ROUNDS 3
#endif

enum {
	COUNT = 48
};

void sort(unsigned *values, int count, int (*before)(unsigned, unsigned));

#ifndef LINKED
void sort(unsigned *values, int count, int (*before)(unsigned, unsigned))
{
	for (int gap = count / 2; gap > 0; gap /= 2) {
		for (int i = gap; i < count; i++) {
			unsigned value = values[i];
			int at = i;
			for (; at >= gap && before(value, values[at - gap]); at -= gap)
				values[at] = values[at - gap];
			values[at] = value;
		}
	}
}
#endif

#ifndef LIBRARY
static long system_call(long number, long first, long second, long third)
{
	long result = 0;
#ifdef __aarch64__
	__asm__ volatile("mov x8, %1; mov x0, %2; mov x1, %3; mov x2, %4; svc 0; mov %0, x0"
			 : "=r"(result)
			 : "r"(number), "r"(first), "r"(second), "r"(third)
			 : "x0", "x1", "x2", "x8", "memory");
#endif
	return result;
}

static int smaller(unsigned a, unsigned b)
{
	return a < b;
}

static int fewer_bits(unsigned a, unsigned b)
{
	for (; a && b; b &= b - 1)
		a &= a - 1;
	return b != 0;
}

static unsigned collatz(unsigned value)
{
	unsigned steps = 0;
	for (; value > 1; steps++) {
		if (value % 2)
			value = 3 * value + 1;
		else
			value /= 2;
	}
	return steps;
}

static unsigned partitions(int total, int largest)
{
	if (total == 0)
		return 1;
	if (total < 0 || largest == 0)
		return 0;
	return partitions(total - largest, largest) + partitions(total, largest - 1);
}

static void print_mappings(void)
{
	static char text[8192];
	long file = system_call(56, -100, (long)"/proc/self/maps", 0);
	system_call(64, 1, (long)text, system_call(63, file, (long)text, sizeof(text)));
}

void start(void);

void start(void)
{
	static unsigned values[COUNT];
	unsigned seed = 1;
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < COUNT; i++) {
			seed = seed * 1103515245 + 12345;
			values[i] = collatz(seed >> 22);
		}
		sort(values, COUNT, round % 2 ? fewer_bits : smaller);
		seed += partitions((int)(values[COUNT / 2] % 8), 5);
	}
	print_mappings();
	system_call(93, 0, 0, 0);
}
#endif
