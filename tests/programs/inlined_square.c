/* The first instruction of `area` belongs to an inlined call. The tests know these line numbers. */
static inline __attribute__((always_inline)) void square(volatile int *value)
{
	*value *= *value;
}

__attribute__((noinline)) void area(volatile int *side);

void area(volatile int *side)
{
	square(side);
}

int main(void)
{
	volatile int side = 0;
	area(&side);
	return side;
}
