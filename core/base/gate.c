#include "base/gate.h"

#include <time.h>

enum {
	POLL_NANOSECONDS = 20000000,
	SECOND = 1000000000
};

static struct timespec next_poll(void)
{
	struct timespec until;
	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_nsec += POLL_NANOSECONDS;
	until.tv_sec += until.tv_nsec / SECOND;
	until.tv_nsec %= SECOND;
	return until;
}

bool pd_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, struct pd_job *job)
{
	struct timespec until = next_poll();
	pthread_cond_timedwait(condition, mutex, &until);
	return pd_keep_going(job);
}

bool pd_gate_enter(struct pd_gate *gate, struct pd_job *job)
{
	do {
		struct timespec until = next_poll();
		if (sem_timedwait(&gate->key, &until) == 0)
			return true;
	} while (pd_keep_going(job));
	return false;
}

void pd_gate_leave(struct pd_gate *gate)
{
	sem_post(&gate->key);
}
