/* One payload being written out, by the fields of its format or as an EventHeader event. */
#pragma once

#include "base/sink.h"
#include "trace/formats.h"

/*
 * Fields may overlap, and an array of structs repeats its keys, so a small payload could ask for
 * any amount of text. Each byte of it pays for this many bytes of keys and values.
 */
enum {
	PD_BUDGET_PER_BYTE = 64
};

struct pd_decoding {
	const struct pd_trace_format *format;
	struct pd_bytes raw;
	struct pd_sink *sink;
	bool own_only; /* No common fields. */
	bool bare;     /* No `trace.` before a name. */
	size_t budget;
	size_t end;		 /* Of the bytes that have been shown. */
	struct pd_error *damage; /* Starts clear. Its offset means nothing. */
};

/** False, with damage, once the budget is spent. The cost is the same in every style. */
PD_INLINE bool pd_spend(struct pd_decoding *d, size_t key_size, size_t value_size)
{
	size_t cost = key_size + 4 * value_size;
	if (cost > d->budget)
		return pd_fail(d->damage, PD_UNSUPPORTED, 0,
			       "its fields would take over %d times the payload's size",
			       PD_BUDGET_PER_BYTE);
	d->budget -= cost;
	return true;
}

/**
 * Writes the format's first `count` fields; for JSON, into an object that is open. Those that lie
 * outside the payload are left out, as damage.
 */
void pd_describe_format_fields(struct pd_decoding *d, size_t count);
