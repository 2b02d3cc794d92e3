/* The tests find the innermost code by its constant, and each line by its comment. */
volatile int sink;

static inline __attribute__((always_inline)) void innermost(void)
{
	sink = 0x5eed; /* in innermost */
}

static inline __attribute__((always_inline)) void middle(void)
{
	sink = 1;
	innermost(); /* in middle */
	sink = 2;
}

__attribute__((noinline)) void real(void)
{
	middle(); /* in real */
}

/* The call comes last, so its return address is no longer in here. */
static inline __attribute__((always_inline)) void wrapper(void)
{
	real(); /* in wrapper */
}

int main(void)
{
	wrapper(); /* in main */
	sink = 3;
	return 0;
}
