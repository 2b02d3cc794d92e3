/* A sample in an export: copied if nothing in it changes, and otherwise encoded anew. */
#include "profile/counter_rises.h"
#include "profile/scan.h"
#include "rewrite/export/conversion.h"

static bool add_entries(struct pd_converter *converter, struct pd_words entries)
{
	typeof(converter->walker.chain) *chain = &converter->walker.chain;
	if (!pd_reserve(chain, chain->count + entries.count, &converter->job->error))
		return false;
	for (size_t i = 0; i < entries.count; i++)
		chain->items[chain->count++] = pd_word(entries, i);
	return true;
}

/**
 * A chain that stops short ends with a second PD_CONTEXT_USER. The kernel never writes that, and
 * perf passes over it.
 */
static bool mark_truncated(struct pd_converter *converter)
{
	typeof(converter->walker.chain) *chain = &converter->walker.chain;
	struct pd_error *err = &converter->job->error;
	bool has_user_part = false;
	pd_each(entry, chain)
		has_user_part |= *entry == PD_CONTEXT_USER;
	return (has_user_part || pd_push(chain, PD_CONTEXT_USER, err)) &&
	       pd_push(chain, PD_CONTEXT_USER, err);
}

static bool join_deferred(struct pd_converter *converter, const struct pd_sample *sample)
{
	struct pd_error *err = &converter->job->error;
	struct pd_words own = sample->callchain;
	struct pd_words user =
		pd_deferred_chain(converter->conversion->deferred, &sample->who,
				  pd_word(own, own.count - 1), &converter->deferred, err);
	own.count -= 2;
	converter->walker.chain.count = 0;
	return !pd_failed(err) && add_entries(converter, own) &&
	       pd_push(&converter->walker.chain, PD_CONTEXT_USER, err) &&
	       (user.data ? add_entries(converter, user) : mark_truncated(converter));
}

static bool omit(struct pd_converter *converter)
{
	++*pd_omitted_records(&converter->omissions, PD_RECORD_SAMPLE);
	return true;
}

static struct pd_words new_chain(const struct pd_converter *converter)
{
	return (struct pd_words){ (const uint8_t *)converter->walker.chain.items,
				  converter->walker.chain.count, BYTE_ORDER == BIG_ENDIAN };
}

static bool encode(struct pd_converter *converter, const struct pd_record *record, uint16_t misc,
		   struct pd_sample *sample, bool has_new_chain)
{
	const struct pd_attr *attr =
		&converter->conversion->events.items[sample->who.event->index].attr;
	if (pd_sample_has_counters(sample) &&
	    !pd_recount_apply(&converter->recount, record->number, &sample->read,
			      &converter->job->error))
		return false;
	if (has_new_chain)
		sample->callchain = new_chain(converter);
	if (pd_encode_sample(&converter->enc, attr, misc, sample))
		return true;
	/* The chain loses its outer end, and keeps room for the marks. */
	struct pd_out rest = { .counting = true };
	sample->callchain.count = 2;
	if (!has_new_chain || converter->walker.chain.count < 2 ||
	    !pd_encode_sample(&(struct pd_encoder){ &rest, converter->enc.big_endian }, attr, misc,
			      sample))
		return omit(converter);
	converter->walker.chain.count = (PD_MAX_ENCODED_RECORD - rest.size) / 8;
	converter->omissions.long_chains++;
	if (!mark_truncated(converter))
		return false;
	sample->callchain = new_chain(converter);
	return pd_encode_sample(&converter->enc, attr, misc, sample);
}

/** For a sample that keeps its fields. */
static bool amend(struct pd_converter *converter, const struct pd_record *record)
{
	const struct pd_conversion *conversion = converter->conversion;
	bool recounts = converter->recount.block.count;
	struct pd_sample sample;
	struct pd_error damage;
	damage.cause = PD_OK;
	bool is_read = (conversion->deferred || recounts) &&
		       pd_read_sample(&conversion->capture->events, record, &sample, &damage);
	bool joins = is_read && conversion->deferred && pd_is_deferred(sample.callchain);
	if (joins || (is_read && recounts))
		return (!joins || join_deferred(converter, &sample)) &&
		       encode(converter, record, record->misc, &sample, joins);
	pd_copy_record(&converter->enc, record);
	return true;
}

/** For a sample whose layout changes. The observer has read it. */
static bool rebuild(struct pd_converter *converter, const struct pd_record *record)
{
	const struct pd_conversion *conversion = converter->conversion;
	struct pd_address_walker *walker = &converter->walker;
	const struct pd_observer *observer = walker->observer;
	struct pd_sample sample = observer->seen.sample;
	uint16_t misc = record->misc;
	uint64_t fields = conversion->events.items[sample.who.event->index].attr.sample_type;
	if (fields & PD_SAMPLE_KNOWN & ~(sample.has | PD_SAMPLE_CALLCHAIN))
		return omit(converter);
	walker->exact_callers = observer->chains.sources->callers_are_exact;
	if (pd_is_redacted(conversion)) {
		/* Read by another event's layout, any of its fields could hold anything. */
		if (sample.stray)
			return omit(converter);
		/* Where an address goes does not change a record's size. */
		walker->visit = converter->enc.out->counting ? NULL : pd_move_address;
		walker->context = &converter->mover;
		walker->exact_callers = false;
		misc = (misc & PD_MISC_EXACT_IP) | observer->seen.mode;
		sample.branches.counters.count = 0;
		sample.extra.size = 0;
	}
	if (!pd_walk_addresses(walker, &sample, converter->job))
		return false;
	bool is_truncated = observer->chain.end != PD_STACK_WHOLE;
	converter->omissions.stack_dumps += is_truncated && sample.has & PD_SAMPLE_STACK_USER;
	return (!is_truncated || mark_truncated(converter)) &&
	       encode(converter, record, misc, &sample, true);
}

bool pd_convert_sample(struct pd_converter *converter, const struct pd_record *record)
{
	const struct pd_conversion *conversion = converter->conversion;
	const struct pd_query *query = conversion->query;
	struct pd_observer **observer = &converter->walker.observer;
	struct pd_job *job = converter->job;
	bool stray;
	const struct pd_event *event = pd_event_of(&conversion->capture->events, record, &stray);
	if (!event && pd_is_selective(conversion))
		return omit(converter);
	bool rebuilds = pd_is_redacted(conversion) ||
			(event && event->attr.sample_type !=
					  conversion->events.items[event->index].attr.sample_type);
	if (rebuilds || query->filter) {
		*observer = *observer ?: pd_borrow_observer(conversion->capture, job);
		if (!*observer || !pd_observe_sample(*observer, record, job) ||
		    !pd_query_keeps(query, *observer, job))
			return !pd_failed(&job->error);
	}
	return rebuilds ? rebuild(converter, record) : amend(converter, record);
}
