/*
 * What has been read from the files that a capture names, and the binaries made of them. It says
 * nothing of any record, so all captures of a growing recording share it.
 */
#pragma once

#include "symbols/image.h"

struct pd_symbol_store {
	struct pd_places places;
	struct pd_images images;
	pthread_mutex_t mutex; /* For the rest. */
	struct pd_names keys;
	PD_VECTOR(const struct pd_binary *) binaries; /* By key. */
	struct pd_arena arena;
};

struct pd_symbol_store *pd_symbol_store_of(struct pd_capture *capture, struct pd_job *job);

/**
 * A store never forgets a file, so a long recording of a program that is rebuilt again and again
 * must begin a new one now and then. This says when. False on failure too.
 */
bool pd_symbol_store_is_mostly_stale(struct pd_capture *capture, struct pd_job *job);

/**
 * Finds the binary that equals the model, or else adds a copy. `key` stands for the mapped files
 * that it was looked for by. NULL on failure.
 */
const struct pd_binary *pd_intern_binary(struct pd_symbol_store *store, struct pd_bytes key,
					 const struct pd_binary *model, struct pd_error *err);
