/* The top of the tree. */
#include "view/attrs.h"
#include "view/etm/etm.h"
#include "view/events.h"
#include "view/export/export.h"
#include "view/features.h"
#include "view/name_lists.h"
#include "view/overview.h"
#include "view/problems.h"
#include "view/profile/profile.h"
#include "view/records.h"
#include "view/system/system.h"
#include "view/timeline.h"
#include "view/where.h"

/** A capture knows of no save: a mount shows its own report in this file's place. */
static bool render_no_save(struct pd_chunk *chunk)
{
	return true;
}

static bool offer_with_observations(struct pd_listing *listing)
{
	return pd_offer_with_types(listing, pd_type_bit(PD_RECORD_SAMPLE) |
						    pd_type_bit(PD_RECORD_SWITCH) |
						    pd_type_bit(PD_RECORD_SWITCH_CPU_WIDE));
}

const struct pd_row pd_query_rows[] = {
	{ "events", .rows = pd_events_rows, .offer = pd_offer_with_events },
	{ "processes", .rows = pd_processes_rows, .offer = pd_offer_processes },
	{ "profile", .rows = pd_profile_rows, .offer = pd_offer_profile },
	{ "sched", .rows = pd_sched_rows, .offer = pd_offer_sched },
	{ "syscalls", .rows = pd_syscalls_rows, .offer = pd_offer_syscalls },
	{ "export", .rows = pd_export_rows, .offer = pd_offer_export },
	{ 0 },
};

const struct pd_row pd_root_rows[] = {
	{ "README", pd_render_readme, .flags = PD_NO_PASS },
	{ "header", pd_render_header, .flags = PD_NO_PASS },
	{ "summary", pd_render_summary },
	{ "problems", pd_render_problems, .flags = PD_CHUNKED },
	{ "buildids", pd_render_buildids, .flags = PD_CHUNKED },
	{ "filenames", pd_render_filenames, .flags = PD_CHUNKED },
	{ "last-save", render_no_save, .flags = PD_NO_PASS },
	{ "attrs", .rows = pd_attrs_rows, .offer = pd_offer_with_events },
	{ "features", .rows = pd_features_rows, .offer = pd_offer_with_features },
	{ "records", .rows = pd_records_rows, .offer = pd_offer_with_records },
	{ "jsonl", .rows = pd_jsonl_rows, .offer = pd_offer_with_records },
	{ "timeline", .rows = pd_timeline_rows, .offer = pd_offer_with_records },
	{ .rows = pd_query_rows, .flags = PD_INCLUDED },
	{ "where", .rows = pd_where_rows, .offer = offer_with_observations },
	{ "etm", .rows = pd_etm_rows, .offer = pd_offer_etm },
	{ "aux", .rows = pd_aux_rows, .offer = pd_offer_aux },
	{ 0 },
};
