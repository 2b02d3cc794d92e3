/* The file header, attrs, and the names of events. */
#include "format/records/encode.h"

#define MAGIC UINT64_C(0x32454c4946524550) /* PERFILE2 */

enum {
	/* perf refuses an attr that is larger than its own, which had this size up to Linux 6.2. */
	PORTABLE_ATTR_SIZE = 128,
	PRECISE_IP_BIT = 15,
};

static uint64_t flags_word(const struct pd_attr *attr, bool big_endian)
{
	uint64_t word = (uint64_t)attr->precise_ip
			<< (big_endian ? 64 - PRECISE_IP_BIT - 2 : PRECISE_IP_BIT);
	for (unsigned bit = 0; bit < 64; bit++)
		word |= (attr->flags >> bit & 1) << (big_endian ? 63 - bit : bit);
	return word;
}

void pd_encode_attr(const struct pd_encoder *enc, const struct pd_attr *attr, size_t size)
{
	const struct {
		size_t at;
		size_t size;
		uint64_t value;
	} fields[] = {
		{ 0, 4, attr->type },
		{ 4, 4, size },
		{ 8, 8, attr->config },
		{ 16, 8, attr->sample_period },
		{ 24, 8, attr->sample_type },
		{ 32, 8, attr->read_format },
		{ 40, 8, flags_word(attr, enc->big_endian) },
		{ 72, 8, attr->branch_sample_type },
		{ 80, 8, attr->sample_regs_user },
		{ 92, 4, (uint32_t)attr->clockid },
		{ 96, 8, attr->sample_regs_intr },
		{ 108, 2, attr->sample_max_stack },
	};
	uint8_t *room = (uint8_t *)pd_out_room(enc->out, size);
	enc->out->size += size;
	if (!room)
		return;
	memset(room, 0, size);
	if (attr->bytes.data)
		memcpy(room, attr->bytes.data, PD_MIN(attr->bytes.size, size));
	for (size_t i = 0; i < PD_COUNT(fields) && fields[i].at + fields[i].size <= size; i++)
		pd_store(room + fields[i].at, fields[i].size, enc->big_endian, fields[i].value);
}

/** All attrs of a file have one size: here the least that loses nothing. */
static size_t common_attr_size(struct pd_event_list events)
{
	size_t common = PD_FIRST_ATTR_SIZE;
	for (size_t i = 0; i < events.count; i++) {
		struct pd_bytes attr = events.items[i].attr.bytes;
		while (attr.size > PORTABLE_ATTR_SIZE && attr.data[attr.size - 1] == 0)
			attr.size--;
		common = PD_MAX(common, attr.data ? (attr.size + 7) / 8 * 8 : PORTABLE_ATTR_SIZE);
	}
	return common;
}

static void encode_ids(const struct pd_encoder *enc, const struct pd_event *event)
{
	pd_each(id, &event->ids)
		pd_encode_uint(enc, 8, *id);
}

void pd_encode_extent(const struct pd_encoder *enc, struct pd_extent extent)
{
	pd_encode_uint(enc, 8, extent.offset);
	pd_encode_uint(enc, 8, extent.size);
}

void pd_encode_attrs(const struct pd_encoder *enc, struct pd_event_list events,
		     struct pd_header *header)
{
	size_t size = common_attr_size(events);
	for (size_t i = 0; i < events.count; i++)
		encode_ids(enc, &events.items[i]);
	struct pd_extent ids = { PD_FILE_HEADER_SIZE };
	for (size_t i = 0; i < events.count; i++) {
		ids.size = 8 * events.items[i].ids.count;
		pd_encode_attr(enc, &events.items[i].attr, size);
		pd_encode_extent(enc, ids);
		ids.offset += ids.size;
	}
	header->attr_size = size + PD_SECTION_SIZE;
	header->attrs = (struct pd_extent){ ids.offset, events.count * header->attr_size };
}

void pd_encode_event_desc(const struct pd_encoder *enc, struct pd_event_list events)
{
	size_t size = common_attr_size(events);
	pd_encode_uint(enc, 4, events.count);
	pd_encode_uint(enc, 4, size);
	for (size_t i = 0; i < events.count; i++) {
		const struct pd_event *event = &events.items[i];
		pd_encode_attr(enc, &event->attr, size);
		pd_encode_uint(enc, 4, event->ids.count);
		pd_encode_string(enc, event->name);
		encode_ids(enc, event);
	}
}

void pd_encode_file_header(const struct pd_encoder *enc, const struct pd_header *header,
			   const uint64_t bitmap[4])
{
	pd_encode_uint(enc, 8, MAGIC);
	pd_encode_uint(enc, 8, PD_FILE_HEADER_SIZE);
	pd_encode_uint(enc, 8, header->attr_size);
	pd_encode_extent(enc, header->attrs);
	pd_encode_extent(enc, header->data);
	pd_encode_extent(enc, header->event_types);
	for (size_t i = 0; i < 4; i++)
		pd_encode_uint(enc, 8, bitmap[i]);
}
