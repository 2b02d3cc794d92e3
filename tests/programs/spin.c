/* Spends about a tenth of a second of CPU time in two known functions, three parts to one. */
#include <time.h>

static volatile unsigned long total;

static __attribute__((noinline)) void hot(void)
{
	for (unsigned long i = 0; i < 300000; i++)
		total += i;
}

static __attribute__((noinline)) void warm(void)
{
	for (unsigned long i = 0; i < 100000; i++)
		total += i;
}

int main(void)
{
	while (clock() < CLOCKS_PER_SEC / 10) {
		hot();
		warm();
	}
	return 0;
}
