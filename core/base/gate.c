#include "base/gate.h"

#include <time.h>

enum {
	POLL_NANOSECONDS = 20000000,
	SECOND = 1000000000
};

bool pd_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, struct pd_job *job)
{
	struct timespec until;
	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_nsec += POLL_NANOSECONDS;
	until.tv_sec += until.tv_nsec / SECOND;
	until.tv_nsec %= SECOND;
	pthread_cond_timedwait(condition, mutex, &until);
	return pd_keep_going(job);
}

bool pd_gate_enter(struct pd_gate *gate, struct pd_job *job)
{
	bool ok = true;
	pthread_mutex_lock(&gate->mutex);
	while (ok && gate->closed)
		ok = pd_wait(&gate->opened, &gate->mutex, job);
	if (ok)
		gate->closed = true;
	pthread_mutex_unlock(&gate->mutex);
	return ok;
}

void pd_gate_leave(struct pd_gate *gate)
{
	pthread_mutex_lock(&gate->mutex);
	gate->closed = false;
	pthread_cond_broadcast(&gate->opened);
	pthread_mutex_unlock(&gate->mutex);
}
