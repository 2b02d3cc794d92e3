/* Sleeps, renames itself and makes system calls, so that the kernel's tracepoints have work to do.
 */
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

int main(void)
{
	static const struct timespec moment = { .tv_nsec = 100000 };
	for (int i = 0; i < 20; i++) {
		prctl(PR_SET_NAME, i % 2 ? "odd" : "even");
		nanosleep(&moment, NULL);
		close(1000 + i);
	}
	return 0;
}
