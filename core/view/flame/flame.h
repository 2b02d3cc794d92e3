/* An event's `flamegraph.svg`, and its `diff` and `diff.svg` against the base. */
#pragma once

#include "view/view.h"

bool pd_render_flamegraph(struct pd_chunk *chunk);
bool pd_offer_diff(struct pd_listing *listing);
bool pd_render_diff(struct pd_chunk *chunk);
bool pd_render_diff_graph(struct pd_chunk *chunk);
bool pd_report_base(struct pd_chunk *chunk);
