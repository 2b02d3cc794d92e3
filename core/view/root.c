/* The top of the tree. */
#include "view/attrs.h"
#include "view/features.h"
#include "view/name_lists.h"
#include "view/overview.h"
#include "view/problems.h"
#include "view/records.h"

const struct pd_row pd_root_rows[] = {
	{ "README", pd_render_readme, .flags = PD_NO_PASS },
	{ "header", pd_render_header, .flags = PD_NO_PASS },
	{ "summary", pd_render_summary },
	{ "problems", pd_render_problems, .flags = PD_CHUNKED },
	{ "buildids", pd_render_buildids, .flags = PD_CHUNKED },
	{ "filenames", pd_render_filenames, .flags = PD_CHUNKED },
	{ "attrs", .rows = pd_attrs_rows, .offer = pd_offer_with_events },
	{ "features", .rows = pd_features_rows, .offer = pd_offer_with_features },
	{ "records", .rows = pd_records_rows, .offer = pd_offer_with_records },
	{ "jsonl", .rows = pd_jsonl_rows, .offer = pd_offer_with_records },
	{ 0 },
};
