/* A shared library that spends its time in a function which only its symtab names. */
void library_entry(void);

static volatile unsigned long total;

static __attribute__((noinline)) void library_inner(void)
{
	for (unsigned long i = 0; i < 300000; i++)
		total += i;
}

void library_entry(void)
{
	library_inner();
	total++;
}
