/* A lock for long work: whoever waits for it can still be cancelled. */
#pragma once

#include <pthread.h>

#include "base/error.h"

struct pd_gate {
	pthread_mutex_t mutex;
	pthread_cond_t opened;
	bool closed;
};

#define PD_GATE_INIT                                                                               \
	((struct pd_gate){ .mutex = PTHREAD_MUTEX_INITIALIZER, .opened = PTHREAD_COND_INITIALIZER })

/** False if the job was cancelled first. */
bool pd_gate_enter(struct pd_gate *gate, struct pd_job *job);
void pd_gate_leave(struct pd_gate *gate);

/** Waits on a condition for a moment at most. False if the job has been cancelled. */
bool pd_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, struct pd_job *job);
