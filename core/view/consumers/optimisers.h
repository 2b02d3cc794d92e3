/* The text that AutoFDO's create_llvm_prof reads, and BOLT's pre-aggregated text. */
#pragma once

#include "profile/branches/edges.h"
#include "view/view.h"

enum pd_edge_format {
	PD_FOR_AUTOFDO,
	PD_AS_SIMPLEPERF, /* The same, but every indirect branch has target 0. */
	PD_FOR_BOLT,
};

void pd_write_edges(struct pd_out *out, const struct pd_binary_edges *edges,
		    enum pd_edge_format format);

/** The build ID and the path, with which AutoFDO's text ends. */
void pd_write_binary_comment(struct pd_out *out, const struct pd_binary *binary);

/** NAME.autofdo and NAME.bolt for each binary, and the content of one of them. */
bool pd_offer_optimiser_files(struct pd_listing *listing, const struct pd_edge_profile *profile);
void pd_write_optimiser_file(struct pd_chunk *chunk, const struct pd_edge_profile *profile);
