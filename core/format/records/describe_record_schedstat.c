/* The records of `perf sched stats`: a line of /proc/schedstat each, laid out by its version. */
#include <stdio.h>

#include "format/records/describe_record.h"

enum {
	FIRST_VERSION = 15,
	BUSY_FIRST_VERSION = 16,
	SPLIT_IMBALANCE_VERSION = 17,
	LAST_VERSION = 17
};

const struct pd_field pd_schedstat_fields[] = {
	{ "timestamp", 8, PD_UINT },
	{ "cpu", 4, PD_INT, PD_HAS_CPU },
	{ 0 },
};

/** Returns 0 for a version whose layout is unknown. */
static unsigned describe_version(struct pd_describing *d)
{
	unsigned version = pd_read_u16(&d->cur, "version");
	if (!pd_cursor_ok(&d->cur))
		return 0;
	pd_put_uint(d->sink, "version", version);
	return version >= FIRST_VERSION && version <= LAST_VERSION ? version : 0;
}

void pd_describe_schedstat_cpu(struct pd_describing *d)
{
	static const struct pd_field counts[] = {
		{ "padding", 2, PD_RESERVED },
		{ "yld_count", 4, PD_UINT },
		{ "array_exp", 4, PD_UINT },
		{ "sched_count", 4, PD_UINT },
		{ "sched_goidle", 4, PD_UINT },
		{ "ttwu_count", 4, PD_UINT },
		{ "ttwu_local", 4, PD_UINT },
		{ "rq_cpu_time", 8, PD_UINT },
		{ "run_delay", 8, PD_UINT },
		{ "pcount", 8, PD_UINT },
		{ 0 },
	};
	if (describe_version(d))
		pd_describe_fields(&d->cur, counts, d->sink);
}

/** A 32-bit count for each of the names, which end with NULL. */
static void describe_counts(struct pd_describing *d, const char *prefix, const char *const *names)
{
	for (; *names; names++) {
		char key[48];
		snprintf(key, sizeof(key), "%s%s", prefix, *names);
		uint32_t count = pd_read_u32(&d->cur, key);
		if (pd_cursor_ok(&d->cur))
			pd_put_uint(d->sink, key, count);
	}
}

static void describe_balancing(struct pd_describing *d, const char *prefix, unsigned version)
{
	static const char *const attempts[] = { "count", "balanced", "failed", NULL };
	static const char *const imbalance[] = { "imbalance", NULL };
	static const char *const imbalances[] = {
		"imbalance_load", "imbalance_util", "imbalance_task", "imbalance_misfit", NULL,
	};
	static const char *const results[] = { "gained", "hot_gained", "nobusyq", "nobusyg", NULL };
	describe_counts(d, prefix, attempts);
	describe_counts(d, prefix, version >= SPLIT_IMBALANCE_VERSION ? imbalances : imbalance);
	describe_counts(d, prefix, results);
}

void pd_describe_schedstat_domain(struct pd_describing *d)
{
	static const struct pd_field domain[] = { { "domain", 2, PD_UINT }, { 0 } };
	static const char *const moves[] = {
		"alb_count",	"alb_failed",	    "alb_pushed",	"sbe_count",
		"sbe_balanced", "sbe_pushed",	    "sbf_count",	"sbf_balanced",
		"sbf_pushed",	"ttwu_wake_remote", "ttwu_move_affine", "ttwu_move_balance",
		NULL,
	};
	unsigned version = describe_version(d);
	if (!version || !pd_describe_fields(&d->cur, domain, d->sink))
		return;
	bool busy_first = version >= BUSY_FIRST_VERSION;
	describe_balancing(d, busy_first ? "busy_lb_" : "idle_lb_", version);
	describe_balancing(d, busy_first ? "idle_lb_" : "busy_lb_", version);
	describe_balancing(d, "newidle_lb_", version);
	describe_counts(d, "", moves);
}
