/* The program of the demo's tour: two threads, an inlined function, and a slow sort. */
#define _GNU_SOURCE
#include <pthread.h>
#include <unistd.h>

enum {
	ORDERS = 6000,
	ROUNDS = 8
};

static volatile unsigned total;

static inline __attribute__((always_inline)) unsigned hash(unsigned key)
{
	for (int i = 0; i < 200; i++)
		key = (key ^ key >> 15) * 2654435761U + 1;
	return key;
}

static __attribute__((noinline)) void parse_orders(unsigned *orders)
{
	for (volatile int i = 0; i < ORDERS; i++)
		orders[i] = hash(i);
}

static __attribute__((noinline)) void sort_orders(unsigned *orders)
{
	for (volatile int i = 1; i < ORDERS; i++) {
		unsigned order = orders[i];
		int place = i;
		for (; place > 0 && orders[place - 1] > order; place--)
			orders[place] = orders[place - 1];
		orders[place] = order;
	}
}

static void *audit(void *unused)
{
	unsigned orders[ORDERS];
	pthread_setname_np(pthread_self(), "auditor");
	for (int round = 0; round < ROUNDS; round++) {
		parse_orders(orders);
		total = orders[round];
		usleep(10000);
	}
	return unused;
}

int main(void)
{
	pthread_t auditor;
	unsigned orders[ORDERS];
	if (pthread_create(&auditor, NULL, audit, NULL) != 0)
		return 1;
	for (int round = 0; round < ROUNDS; round++) {
		parse_orders(orders);
		sort_orders(orders);
	}
	return pthread_join(auditor, NULL);
}
