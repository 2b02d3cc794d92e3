/* A lock for long work: whoever waits for it can still be cancelled. */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "base/error.h"

struct pd_gate {
	sem_t key;
};

static inline void pd_gate_init(struct pd_gate *gate)
{
	sem_init(&gate->key, 0, 1);
}

/** False if the job was cancelled first. */
bool pd_gate_enter(struct pd_gate *gate, struct pd_job *job);
void pd_gate_leave(struct pd_gate *gate);

/** Waits on a condition for a moment at most. False if the job has been cancelled. */
bool pd_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, struct pd_job *job);
