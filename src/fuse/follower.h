/*
 * -o follow. No thread watches the capture: a request that needs its present state looks for
 * itself, so an idle mount does nothing.
 */
#pragma once

#include "fuse/permissions.h"
#include "fuse/pump.h"
#include "save/saver.h"

struct pfs_follower {
	bool enabled;
	struct pfs_saver *saver;
	struct pfs_pump *pump;
	/* The tree's, if other users are let in: a new recording must give them no less. */
	const struct pfs_permissions *shared;
	pthread_mutex_t mutex;
};

/**
 * Makes the capture as it is now the current version, if it is followed. In any mount, replaces one
 * that filters have crowded by its twin.
 */
bool pfs_catch_up(struct pfs_follower *follower, struct pd_job *job);
