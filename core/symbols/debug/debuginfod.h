/* `-o debuginfod`: the last place to look for a file, and the only code that uses the network. */
#pragma once

#include "symbols/search.h"

struct pd_debuginfod;

/** Loads nothing yet. NULL when memory runs out. */
struct pd_debuginfod *pd_debuginfod_create(struct pd_error *err);
void pd_debuginfod_destroy(struct pd_debuginfod *debuginfod);

/*
 * Like the other steps of a search, these do nothing once it is done. Nor do they if
 * `debuginfod` is NULL, or without a build ID. Any number of threads may call them.
 */

/** Fetches the binary, or failing that its debug file, which has the names but not the code. */
void pd_fetch_binary(struct pd_debuginfod *debuginfod, struct pd_search *search);

/** Fetches a debug file or a dwz file. */
void pd_fetch_debug_file(struct pd_debuginfod *debuginfod, struct pd_search *search);

/** Why fetching has failed, other than for files that no server has. The argument may be NULL. */
void pd_debuginfod_problem(struct pd_debuginfod *debuginfod, struct pd_error *problem);
