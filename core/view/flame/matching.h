/* The name by which a function of one capture is found in another, of another build. */
#pragma once

#include "profile/functions.h"

/** What one capture's stacks have. Starts zeroed. */
struct pd_known_functions {
	struct pd_names names;
	struct pd_names build_ids;
};

bool pd_know_functions(struct pd_known_functions *known, const struct pd_functions *functions,
		       struct pd_error *err);
void pd_known_functions_deinit(struct pd_known_functions *known);

/** For one of `own`. The name is added to the catalog. NULL on failure. */
const struct pd_name *pd_matching_name(const struct pd_function *function,
				       const struct pd_known_functions *own,
				       const struct pd_known_functions *other,
				       struct pd_catalog *catalog, struct pd_error *err);
