/* A sample in an export. */
#include "rewrite/export/conversion.h"
#include "unwind/outside_chains.h"

static bool add_entries(struct pd_converter *converter, struct pd_words entries)
{
	typeof(converter->chain) *chain = &converter->chain;
	if (!pd_reserve(chain, chain->count + entries.count, &converter->job->error))
		return false;
	for (size_t i = 0; i < entries.count; i++)
		chain->items[chain->count++] = pd_word(entries, i);
	return true;
}

static bool join_deferred(struct pd_converter *converter, const struct pd_sample *sample)
{
	struct pd_error *err = &converter->job->error;
	struct pd_words own = sample->callchain;
	struct pd_words user =
		pd_deferred_chain(converter->conversion->deferred, &sample->who,
				  pd_word(own, own.count - 1), &converter->loaded, err);
	own.count -= 2;
	converter->chain.count = 0;
	return !pd_failed(err) && add_entries(converter, own) &&
	       pd_push(&converter->chain, PD_CONTEXT_USER, err) && add_entries(converter, user);
}

bool pd_convert_sample(struct pd_converter *converter, const struct pd_record *record)
{
	const struct pd_conversion *conversion = converter->conversion;
	struct pd_sample sample;
	struct pd_error damage;
	damage.cause = PD_OK;
	if (!conversion->deferred ||
	    !pd_read_sample(&conversion->capture->events, record, &sample, &damage) ||
	    sample.callchain.count < 2 ||
	    pd_word(sample.callchain, sample.callchain.count - 2) != PD_CONTEXT_USER_DEFERRED) {
		pd_out_write(converter->enc.out, record->bytes.data, record->bytes.size);
		return true;
	}
	if (!join_deferred(converter, &sample))
		return false;
	size_t room = sample.callchain.count + (PD_MAX_ENCODED_RECORD - record->bytes.size) / 8;
	sample.callchain =
		(struct pd_words){ (const uint8_t *)converter->chain.items,
				   PD_MIN(converter->chain.count, room), BYTE_ORDER == BIG_ENDIAN };
	return pd_encode_sample(&converter->enc,
				&conversion->events.items[sample.who.event->index].attr,
				record->misc, &sample);
}
