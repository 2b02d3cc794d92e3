/* Works in a library, while one child works in this program and another becomes ./spin. */
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void library_entry(void);

static volatile unsigned long total;

static __attribute__((noinline)) void forked_work(void)
{
	for (unsigned long i = 0; i < 300000; i++)
		total += i;
}

static void repeat(void (*work)(void))
{
	while (clock() < CLOCKS_PER_SEC / 20)
		work();
}

int main(void)
{
	if (fork() == 0) {
		repeat(forked_work);
		return 0;
	}
	if (fork() == 0)
		return execl("./spin", "spin", (char *)NULL);
	repeat(library_entry);
	while (wait(NULL) > 0)
		continue;
	return 0;
}
