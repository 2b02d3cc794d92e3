#include "etm/input.h"

#include "etm/frames.h"

void pd_etm_input_open(struct pd_etm_input *input, const struct pd_etm_run *run,
		       const struct pd_etm_position *position, uint64_t stop)
{
	struct pd_etm_position start = { .offset = run->offset, .id = PD_NO_TRACE_ID };
	position = position ?: &start;
	input->run = run;
	input->taken = position->taken;
	input->stop = PD_MIN(stop, run->stretch.span.size);
	input->offset = position->offset;
	input->id = position->id;
	input->raw_next = 0;
	input->raw_size = 0;
	input->last = false;
	input->next = input->bytes;
	input->limit = input->bytes;
	input->end = mempcpy(input->bytes, position->carry, position->carried);
}

struct pd_etm_position pd_etm_input_position(const struct pd_etm_input *input)
{
	struct pd_etm_position position = { input->taken, pd_etm_input_offset(input), input->id,
					    (uint8_t)(input->end - input->next) };
	memcpy(position.carry, input->next, position.carried);
	return position;
}

static bool take(struct pd_etm_input *input, struct pd_bytes *raw, struct pd_error *err)
{
	const struct pd_etm_stretch *stretch = &input->run->stretch;
	if (input->raw_next == input->raw_size) {
		input->raw_next = 0;
		input->raw_size = PD_MIN(sizeof(input->raw), input->stop - input->taken);
		if (input->raw_size &&
		    !pd_source_read(stretch->source, stretch->offset + input->taken, input->raw,
				    input->raw_size, err))
			return false;
	}
	raw->data = input->raw + input->raw_next;
	raw->size = PD_MIN(PD_ETM_FILL, input->raw_size - input->raw_next);
	input->raw_next += raw->size;
	input->taken += raw->size;
	return true;
}

bool pd_etm_input_fill(struct pd_etm_input *input, struct pd_error *err)
{
	const struct pd_etm_run *run = input->run;
	struct pd_bytes raw;
	if (input->last || (input->taken == input->stop && input->stop < run->stretch.span.size) ||
	    pd_failed(err) || !take(input, &raw, err))
		return false;
	size_t size = (size_t)(input->end - input->next);
	input->offset = pd_etm_input_offset(input);
	memmove(input->bytes, input->next, size);
	if (run->stretch.formatted) {
		size += pd_frames_extract(raw, &input->id, run->unit->trace_id,
					  input->bytes + size);
	} else {
		memcpy(input->bytes + size, raw.data, raw.size);
		size += raw.size;
	}
	memset(input->bytes + size, 0, PD_ETM_MAX_PACKET);
	input->last = input->taken == run->stretch.span.size;
	input->next = input->bytes;
	input->end = input->bytes + size;
	input->limit = input->last ? input->end : input->end - PD_MIN(size, PD_ETM_MAX_PACKET);
	return true;
}
