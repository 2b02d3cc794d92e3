#include "etm/speculation.h"

/* Garbage may never commit what it queues. */
enum {
	MAX_QUEUE = 4096
};

/** The architecture calls these P0 elements. IGNORE stands for one from before the trace starts. */
static bool awaits_commit(const struct pd_etm_fact *fact)
{
	return fact->type == PD_PACKET_ATOMS || fact->type == PD_PACKET_EXCEPTION_ADDRESS ||
	       fact->type == PD_PACKET_SOURCE_ADDRESS || fact->type == PD_PACKET_Q ||
	       fact->type == PD_PACKET_IGNORE;
}

/** Whether it holds whichever way the code went. */
static bool outlives_cancel(const struct pd_etm_fact *fact)
{
	return fact->type == PD_PACKET_TIMESTAMP || fact->type == PD_PACKET_TIMESTAMP_MARKER ||
	       fact->type == PD_PACKET_CYCLE_COUNT || fact->type == PD_PACKET_EVENT;
}

static bool commit(struct pd_etm_resolver *resolver, size_t count)
{
	if (count > resolver->depth)
		return false;
	struct pd_etm_fact *facts = resolver->queue.items;
	size_t done = 0;
	resolver->depth -= count;
	for (; done < resolver->queue.count && (count || !awaits_commit(&facts[done])); done++) {
		count -= awaits_commit(&facts[done]);
		resolver->release(resolver->context, &facts[done]);
	}
	resolver->queue.count -= done;
	if (done)
		memmove(facts, facts + done, resolver->queue.count * sizeof(*facts));
	return true;
}

/** Drops the queue's end, apart from what outlives that. */
static void drop_from(struct pd_etm_resolver *resolver, size_t first)
{
	struct pd_etm_fact *facts = resolver->queue.items;
	size_t kept = first;
	for (size_t i = first; i < resolver->queue.count; i++) {
		resolver->depth -= awaits_commit(&facts[i]);
		if (outlives_cancel(&facts[i]))
			facts[kept++] = facts[i];
	}
	resolver->queue.count = kept;
}

/** The place of the newest but so many that await a commit; there must be enough of them. */
static size_t newest(const struct pd_etm_resolver *resolver, size_t count)
{
	size_t place = resolver->queue.count;
	while (count)
		count -= awaits_commit(&resolver->queue.items[--place]);
	return place;
}

static bool cancel(struct pd_etm_resolver *resolver, size_t count, bool mispredicts)
{
	if (count + mispredicts > resolver->depth)
		return false;
	drop_from(resolver, newest(resolver, count));
	if (mispredicts) {
		size_t place = newest(resolver, 1);
		struct pd_etm_fact *fact = &resolver->queue.items[place];
		fact->value ^= fact->type == PD_PACKET_ATOMS;
		drop_from(resolver, place + 1);
	}
	return true;
}

static bool add(struct pd_etm_resolver *resolver, struct pd_etm_fact fact, struct pd_error *err)
{
	if (resolver->queue.count == MAX_QUEUE || !pd_push(&resolver->queue, fact, err))
		return false;
	resolver->depth += awaits_commit(&fact);
	return true;
}

/** False if the packet contradicts those before it. */
static bool take(struct pd_etm_resolver *resolver, const struct pd_etm_packet *packet,
		 struct pd_etm_fact fact, struct pd_error *err)
{
	bool ok = true;
	if (packet->atoms.count && packet->type != PD_PACKET_SOURCE_ADDRESS) {
		fact.type = PD_PACKET_ATOMS;
		for (size_t i = 0; ok && i < packet->atoms.count; i++) {
			fact.value = packet->atoms.taken >> i & 1;
			ok = add(resolver, fact, err);
		}
	} else if (packet->type != PD_PACKET_IGNORE) {
		ok = add(resolver, fact, err);
	}
	if (packet->type == PD_PACKET_CANCEL || packet->type == PD_PACKET_MISPREDICT)
		ok = ok && cancel(resolver, packet->count, packet->mispredicts);
	/* What goes beyond the greatest depth is committed without a word. */
	size_t limit = resolver->unit->max_speculation;
	size_t excess = resolver->depth - PD_MIN(resolver->depth, limit);
	return ok && commit(resolver, PD_MAX(excess, limit ? packet->commits : 0));
}

static struct pd_etm_fact fact_of(const struct pd_etm_packet *packet,
				  const struct pd_etm_parser *parser)
{
	struct pd_etm_fact fact = { .type = packet->type,
				    .gap = packet->gap,
				    .offset = packet->offset,
				    .pc = parser->addresses[0],
				    .value = packet->count,
				    .context = parser->context,
				    .has_value = packet->has_count,
				    .has_address = packet->has_address && parser->informed,
				    .has_context = packet->has_context,
				    .at_target = parser->exception_at_target };
	if (packet->type == PD_PACKET_EXCEPTION_ADDRESS)
		fact.value = parser->exception;
	if (packet->type == PD_PACKET_TIMESTAMP)
		fact.value = parser->timestamp;
	return fact;
}

void pd_etm_resolve(struct pd_etm_resolver *resolver, const struct pd_etm_packet *packet,
		    const struct pd_etm_parser *parser, struct pd_error *err)
{
	struct pd_etm_fact fact = fact_of(packet, parser);
	if (!resolver->started && packet->type == PD_PACKET_TRACE_INFO) {
		resolver->started = true;
		for (size_t i = 0; i < packet->count; i++)
			add(resolver, (struct pd_etm_fact){ PD_PACKET_IGNORE }, err);
	}
	bool following = resolver->started || !resolver->unit->max_speculation;
	if (!packet->gap && packet->type != PD_PACKET_END && packet->type != PD_PACKET_UNSYNCED) {
		if (following && take(resolver, packet, fact, err))
			return;
		if (!following && !packet->atoms.count)
			return;
		fact = (struct pd_etm_fact){ PD_PACKET_BAD,
					     following ? PD_GAP_BAD_PACKET : PD_GAP_NO_ADDRESS,
					     packet->offset };
	}
	resolver->queue.count = 0;
	resolver->depth = 0;
	resolver->started = false;
	resolver->release(resolver->context, &fact);
}
