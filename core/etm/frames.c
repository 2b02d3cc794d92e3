#include "etm/frames.h"

/* An even byte with its low bit set changes the source. */
#define CHANGES UINT64_C(0x0001000100010001)

/* The kernel writes a frame of these where it knows that trace was lost. */
#define BARRIER UINT64_C(0x7fffffff7fffffff)

void pd_frame_unpack(const uint8_t *bytes, uint8_t *id, struct pd_etm_frame *frame)
{
	uint8_t current = *id;
	size_t count = 0;
	for (size_t at = 0; at < PD_FRAME_DATA; at += 2) {
		/* The last byte has an even byte's low bit, or says that its change comes late. */
		uint8_t flag = bytes[PD_FRAME_DATA] >> at / 2 & 1;
		uint8_t before = current;
		if (bytes[at] & 1) {
			current = bytes[at] >> 1;
		} else {
			frame->data[count] = bytes[at] | flag;
			frame->ids[count++] = current;
		}
		if (at + 1 < PD_FRAME_DATA) {
			frame->data[count] = bytes[at + 1];
			frame->ids[count++] = flag ? before : current;
		}
	}
	frame->count = count;
	*id = current;
}

/** Moves four bits to the low bit of every other byte. */
static uint64_t spread(unsigned flags)
{
	return (flags & 15) * UINT64_C(0x0000200040008001) & CHANGES;
}

size_t pd_frames_extract(struct pd_bytes frames, uint8_t *id, uint8_t wanted, uint8_t *out)
{
	size_t size = 0;
	for (size_t at = 0; at + PD_FRAME_SIZE <= frames.size; at += PD_FRAME_SIZE) {
		const uint8_t *bytes = frames.data + at;
		uint64_t low = pd_load(bytes, 8, false);
		uint64_t high = pd_load(bytes + 8, 8, false);
		if ((low | high) & CHANGES) {
			struct pd_etm_frame frame;
			pd_frame_unpack(bytes, id, &frame);
			for (size_t i = 0; i < frame.count; i++) {
				out[size] = frame.data[i];
				size += frame.ids[i] == wanted;
			}
		} else if (*id == wanted) {
			pd_store(out + size, 8, false, low | spread(bytes[PD_FRAME_DATA]));
			pd_store(out + size + 8, 8, false,
				 high | spread(bytes[PD_FRAME_DATA] >> 4));
			size += PD_FRAME_DATA;
		}
	}
	return size;
}

size_t pd_frames_count(struct pd_bytes frames, uint8_t *id, uint64_t counts[PD_TRACE_IDS])
{
	size_t at = 0;
	for (; at + PD_FRAME_SIZE <= frames.size; at += PD_FRAME_SIZE) {
		uint64_t low = pd_load(frames.data + at, 8, false);
		uint64_t high = pd_load(frames.data + at + 8, 8, false);
		if (low == BARRIER && high == BARRIER)
			break;
		if (!((low | high) & CHANGES)) {
			counts[*id] += PD_FRAME_DATA;
			continue;
		}
		struct pd_etm_frame frame;
		pd_frame_unpack(frames.data + at, id, &frame);
		for (size_t i = 0; i < frame.count; i++)
			counts[frame.ids[i]]++;
	}
	return at;
}
