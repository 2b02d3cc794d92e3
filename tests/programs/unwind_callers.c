/* Spends its time below each kind of frame that needs more than a plain unwind table. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

static volatile long sink;

KEEP static void spin(void)
{
	for (long i = 0; i < 30000000; i++)
		sink = sink + i;
}

KEEP static int compare(const void *a, const void *b)
{
	spin();
	return 0;
}

KEEP static void handler(int number)
{
	spin();
}

KEEP static void interrupted(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
}

KEEP static void read_clock(void)
{
	struct timespec now;
	for (int i = 0; i < 1000000; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

KEEP static void enter_kernel(void)
{
	for (int i = 0; i < 300000; i++)
		syscall(SYS_getppid);
}

KEEP static void run_generated_code(void)
{
#ifdef __x86_64__
	/* push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
	static const char code[] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (page == MAP_FAILED)
		abort();
	((void (*)(void (*)(void)))memcpy(page, code, sizeof(code)))(spin);
#endif
}

KEEP static void deep(int left)
{
	volatile unsigned char room[1000];
	room[0] = 0;
	if (left)
		deep(left - 1);
	else
		spin();
	sink = room[0];
}

KEEP static void *worker(void *unused)
{
	spin();
	return NULL;
}

int main(void)
{
	int pair[] = { 1, 2 };
	pthread_t thread;
	qsort(pair, 2, sizeof(*pair), compare);
	interrupted();
	read_clock();
	enter_kernel();
	run_generated_code();
	deep(40);
	return pthread_create(&thread, NULL, worker, NULL) || pthread_join(thread, NULL);
}
