/* How a file that is passed on says which samples it has. */
#pragma once

#include "base/escape.h"
#include "profile/query.h"

/** "where A and B", in the order of the path; nothing if the query has no filter. */
static inline void pd_out_filter_phrase(struct pd_out *out, const struct pd_query *query)
{
	for (size_t count = 1; count <= query->filter_count; count++) {
		const struct pd_query *narrowed = query;
		while (narrowed->filter_count > count)
			narrowed = narrowed->wider;
		pd_out_string(out, count == 1 ? "where " : " and ");
		pd_out_escaped(out, pd_bytes_of(narrowed->filter_text), "");
	}
}
