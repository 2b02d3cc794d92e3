/* Copies a pipe to a temporary file as it comes, so that it can be followed like any recording. */
#pragma once

#include <perfdata.h>
#include <pthread.h>
#include <stdatomic.h>

struct pfs_pump {
	int input; /* These two are closed, and -1, once the pipe has ended. */
	int output;
	int stop; /* An eventfd. */
	pthread_t thread;
	bool started;
	atomic_int failure; /* An errno value: the copy lacks the pipe's end. */
};

#define PFS_NO_PUMP ((struct pfs_pump){ -1, -1, -1 })

/** Whether a capture's name, which may be "-", stands for something that cannot seek. */
bool pfs_is_pipe(const char *name);

/** Waits for a header's worth of the pipe, and opens the copy. Starts no thread. */
struct pd_capture *pfs_pump_open(struct pfs_pump *pump, const char *name,
				 const struct pd_options *options, struct pd_job *job);

/** Fails if the copy lacks a part of the pipe. */
bool pfs_pump_check(const struct pfs_pump *pump, struct pd_job *job);

/** Copies the rest, if there is any, on a thread. */
void pfs_pump_start(struct pfs_pump *pump);
void pfs_pump_deinit(struct pfs_pump *pump);
