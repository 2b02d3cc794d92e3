/* Sleeps once for 200 ms and twenty times for 1 ms, and fails to enter a folder. */
#include <unistd.h>

__attribute__((noinline)) static void long_nap(void)
{
	usleep(200000);
	__asm__ volatile("");
}

__attribute__((noinline)) static void short_nap(void)
{
	usleep(1000);
	__asm__ volatile("");
}

int main(void)
{
	long_nap();
	for (int i = 0; i < 20; i++)
		short_nap();
	return chdir("/no/such/folder") == 0;
}
