#include "etm/stretches.h"

/* A payload is padded to a multiple of this. */
enum {
	PADDING = 8
};

/** Walks the payloads and the notices together. Neither ever steps back. */
struct cutter {
	const struct pd_aux *aux;
	pd_etm_stretches *stretches;
	size_t next_notice;
	uint64_t used;	/* How much of that notice has been dealt with. */
	bool formatted; /* As the latest notice said. */
	struct pd_error *err;
};

static uint64_t end_of(const struct pd_aux_span *span)
{
	return span->start + span->size;
}

static const struct pd_aux_notice *current_notice(const struct cutter *cutter)
{
	const struct pd_aux *aux = cutter->aux;
	return cutter->next_notice < aux->notices.count ? &aux->notices.items[cutter->next_notice]
							: NULL;
}

static bool add(struct cutter *cutter, struct pd_etm_stretch stretch)
{
	pd_etm_stretches *all = cutter->stretches;
	stretch.order = all->count;
	if (!pd_push(all, stretch, cutter->err))
		return false;
	struct pd_etm_stretch *added = &all->items[stretch.order];
	/* Sorting by time must keep a buffer's own order. */
	if (stretch.order && added[-1].span.buffer == added->span.buffer)
		added->span.time = PD_MAX(added->span.time, added[-1].span.time);
	return true;
}

/** Takes the current notice's next bytes from a payload; with none, they are lost. */
static bool take(struct cutter *cutter, const struct pd_aux_payload *payload, uint64_t size)
{
	const struct pd_aux_notice *notice = current_notice(cutter);
	cutter->formatted = !(notice->flags & PD_AUX_UNFORMATTED);
	struct pd_etm_stretch stretch = { .span = notice->span,
					  .cpu = notice->cpu,
					  .formatted = cutter->formatted };
	stretch.span.start += cutter->used;
	stretch.span.size = payload ? size : 0;
	if (payload) {
		stretch.source = payload->source;
		stretch.offset = payload->offset + (stretch.span.start - payload->span.start);
	} else if (size) {
		stretch.lost = size;
		stretch.ending = PD_GAP_LOST;
	}
	cutter->used += size;
	if (cutter->used == notice->span.size) {
		if (!stretch.ending && notice->flags & PD_AUX_CUT_SHORT)
			stretch.ending = PD_GAP_TRUNCATED;
		cutter->next_notice++;
		cutter->used = 0;
	}
	return add(cutter, stretch);
}

/** Bytes that no notice tells of: in snapshot mode, or where records were lost. */
static bool take_unannounced(struct cutter *cutter, const struct pd_aux_payload *payload,
			     uint64_t start, uint64_t end)
{
	bool per_thread = payload->span.buffer & PD_AUX_PER_THREAD;
	struct pd_etm_stretch stretch = {
		.span = payload->span,
		.source = payload->source,
		.offset = payload->offset + (start - payload->span.start),
		.cpu = per_thread ? -1 : (int32_t)payload->span.buffer,
		.formatted = cutter->formatted,
	};
	stretch.span.start = start;
	stretch.span.size = end - start;
	stretch.span.tid = per_thread ? payload->span.tid : -1;
	return add(cutter, stretch);
}

/** Whatever the notices have before a place in a buffer is in no payload. */
static bool lose_until(struct cutter *cutter, uint64_t buffer, uint64_t place)
{
	for (const struct pd_aux_notice *notice; (notice = current_notice(cutter));) {
		uint64_t start = notice->span.start + cutter->used;
		uint64_t end = end_of(&notice->span);
		if (notice->span.buffer > buffer ||
		    (notice->span.buffer == buffer && start >= place))
			return true;
		if (notice->span.buffer == buffer)
			end = PD_MIN(end, place);
		if (!take(cutter, NULL, end - start))
			return false;
	}
	return true;
}

static bool cut_payload(struct cutter *cutter, const struct pd_aux_payload *payload, uint64_t end)
{
	uint64_t buffer = payload->span.buffer;
	uint64_t place = payload->span.start;
	while (place < end && lose_until(cutter, buffer, place)) {
		const struct pd_aux_notice *notice = current_notice(cutter);
		uint64_t next = end;
		if (notice && notice->span.buffer == buffer) {
			next = PD_MIN(notice->span.start + cutter->used, end);
			cutter->formatted = !(notice->flags & PD_AUX_UNFORMATTED);
		}
		if (notice && next == place) {
			next = PD_MIN(end_of(&notice->span), end);
			take(cutter, payload, next - place);
		} else if (next - place >= PADDING || place == payload->span.start) {
			take_unannounced(cutter, payload, place, next);
		}
		if (pd_failed(cutter->err))
			return false;
		place = next;
	}
	return !pd_failed(cutter->err);
}

static int compare_times(const void *left, const void *right)
{
	const struct pd_etm_stretch *a = left;
	const struct pd_etm_stretch *b = right;
	return PD_ORDER(a->span.time, b->span.time) ?: PD_ORDER(a->order, b->order);
}

bool pd_etm_cut_stretches(const struct pd_aux *aux, pd_etm_stretches *stretches,
			  struct pd_error *err)
{
	struct cutter cutter = { aux, stretches, .formatted = true, .err = err };
	for (size_t i = 0; i < aux->payloads.count; i++) {
		const struct pd_aux_payload *payload = &aux->payloads.items[i];
		const struct pd_aux_span *next =
			i + 1 < aux->payloads.count ? &payload[1].span : NULL;
		uint64_t end = end_of(&payload->span);
		/* The next payload starts where this one's padding does. */
		if (next && next->buffer == payload->span.buffer &&
		    next->start > payload->span.start && end - next->start < PADDING)
			end = next->start;
		if (!cut_payload(&cutter, payload, end))
			return false;
	}
	if (!lose_until(&cutter, UINT64_MAX, 0))
		return false;
	pd_sort(stretches, compare_times);
	return true;
}
