#include "view/where.h"

#include "view/overview.h"

static const char readme[] =
	"Name a filter as a directory, to get the profile of the samples that it keeps:\n"
	"\n"
	"  cat where/comm=cc1/time=2s..3.5s/profile/top\n"
	"\n"
	"pid=42  tid=7,9  cpu=0-3    with one of these numbers\n"
	"comm=NAME  process=NAME     whose thread, or whose main thread, had the name\n"
	"binary=NAME                 whose ip is in a file with that base name or path\n"
	"function=NAME               that have the function anywhere in their stack\n"
	"mode=user  mode=kernel      taken in that mode\n"
	"time=1.5s..2s  time=..20ms  from the first time up to the second. With a unit\n"
	"                            (s, ms, us, ns), a time counts from the first sample;\n"
	"                            without one, it is a time as the records print it\n"
	"\n"
	"KEY!=VALUE keeps the others. In a NAME, * and ? are wildcards, and %HH is that\n"
	"byte: %2F for a slash. Quote them for the shell. Filters nest, and all must hold.\n"
	"The last column of events/NAME/by/* has the filter for each row.\n";

static bool render_readme(struct pd_chunk *chunk)
{
	pd_out_string(chunk->out, readme);
	return true;
}

static bool offer_filter(struct pd_listing *listing)
{
	/* Shells and editors look for names of their own in every directory. */
	if (!listing->wanted || !strchr(listing->wanted, '='))
		return true;
	const struct pd_query *query =
		pd_narrow_query(listing->query, listing->wanted, listing->job);
	return query && pd_offer_query(listing, listing->wanted, 0, query);
}

static const struct pd_row filter_rows[] = {
	{ "summary", pd_render_filter_summary },
	{ .rows = pd_query_rows, .flags = PD_INCLUDED },
	{ .rows = filter_rows, .offer = offer_filter },
	{ 0 },
};

const struct pd_row pd_where_rows[] = {
	{ "README", render_readme, .flags = PD_NO_PASS },
	{ .rows = filter_rows, .offer = offer_filter },
	{ 0 },
};
