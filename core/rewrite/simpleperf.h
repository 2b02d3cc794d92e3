/* The names and build IDs in simpleperf's features. Each function edits one feature's extent. */
#pragma once

#include "rewrite/splicer.h"

bool pd_edit_file_feature(struct pd_splicer *splicer, struct pd_extent extent);
bool pd_edit_file2_feature(struct pd_splicer *splicer, struct pd_extent extent);
bool pd_edit_debug_unwind(struct pd_splicer *splicer, struct pd_extent extent);
bool pd_edit_branch_list(struct pd_splicer *splicer, struct pd_extent extent);
