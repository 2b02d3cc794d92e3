/* Strings, framing, and the records other than samples. */
#include "format/records/encode.h"

#include "format/records/describe.h"

enum {
	RECORD_SIZE_AT = 6,
	/* simpleperf discards a whole table unless each name is padded to exactly this. */
	FEATURE_NAME_MULTIPLE = 64
};

void pd_encode_words(const struct pd_encoder *enc, struct pd_words words)
{
	if (words.big_endian == enc->big_endian) {
		pd_out_write(enc->out, words.data, 8 * words.count);
		return;
	}
	for (size_t i = 0; i < words.count; i++)
		pd_encode_uint(enc, 8, pd_word(words, i));
}

static size_t padded_size(struct pd_bytes text, size_t multiple)
{
	return (text.size / multiple + 1) * multiple;
}

static void encode_in_room(const struct pd_encoder *enc, struct pd_bytes bytes, size_t room)
{
	pd_out_write(enc->out, bytes.data, bytes.size);
	pd_out_repeat(enc->out, 0, room - bytes.size);
}

void pd_encode_padded(const struct pd_encoder *enc, struct pd_bytes text, size_t multiple)
{
	encode_in_room(enc, text, padded_size(text, multiple));
}

void pd_encode_string(const struct pd_encoder *enc, struct pd_bytes text)
{
	pd_encode_uint(enc, 4, padded_size(text, FEATURE_NAME_MULTIPLE));
	pd_encode_padded(enc, text, FEATURE_NAME_MULTIPLE);
}

size_t pd_begin_record(const struct pd_encoder *enc, uint32_t type, uint16_t misc)
{
	size_t start = enc->out->size;
	pd_encode_uint(enc, 4, type);
	pd_encode_uint(enc, 2, misc);
	pd_encode_uint(enc, 2, 0);
	return start;
}

bool pd_end_record(const struct pd_encoder *enc, size_t start)
{
	struct pd_out *out = enc->out;
	size_t size = out->size - start;
	if (size > PD_MAX_ENCODED_RECORD) {
		out->size = start;
		return false;
	}
	if (!out->counting)
		pd_store((uint8_t *)out->data + start + RECORD_SIZE_AT, 2, enc->big_endian, size);
	return true;
}

static bool end_with_trailer(const struct pd_encoder *enc, size_t start,
			     const struct pd_trailer *trailer)
{
	const struct pd_attr *attr = trailer->attr;
	const struct pd_identity *who = &trailer->who;
	uint64_t type = attr && attr->flags & PD_ATTR_SAMPLE_ID_ALL ? attr->sample_type : 0;
	if (type & PD_SAMPLE_TID) {
		pd_encode_uint(enc, 4, (uint32_t)who->pid);
		pd_encode_uint(enc, 4, (uint32_t)who->tid);
	}
	if (type & PD_SAMPLE_TIME)
		pd_encode_uint(enc, 8, who->time);
	if (type & PD_SAMPLE_ID)
		pd_encode_uint(enc, 8, who->id);
	if (type & PD_SAMPLE_STREAM_ID)
		pd_encode_uint(enc, 8, who->stream_id);
	if (type & PD_SAMPLE_CPU) {
		pd_encode_uint(enc, 4, who->cpu);
		pd_encode_uint(enc, 4, 0);
	}
	if (type & PD_SAMPLE_IDENTIFIER)
		pd_encode_uint(enc, 8, who->id);
	return pd_end_record(enc, start);
}

static void encode_mmap2_fields(const struct pd_encoder *enc, const struct pd_mapping *mapping)
{
	if (mapping->has_inode) {
		pd_encode_uint(enc, 4, mapping->major);
		pd_encode_uint(enc, 4, mapping->minor);
		pd_encode_uint(enc, 8, mapping->inode);
		pd_encode_uint(enc, 8, mapping->generation);
	} else {
		pd_encode_uint(enc, 1, mapping->build_id.size);
		pd_out_repeat(enc->out, 0, 3);
		encode_in_room(enc, mapping->build_id, PD_MAX_BUILD_ID);
	}
	pd_encode_uint(enc, 4, mapping->prot);
	pd_encode_uint(enc, 4, mapping->flags);
}

bool pd_encode_mapping(const struct pd_encoder *enc, uint32_t type, uint16_t misc,
		       const struct pd_mapping *mapping, const struct pd_trailer *trailer)
{
	misc = (uint16_t)(misc & ~(PD_MISC_MODE | PD_MISC_MMAP_BUILD_ID)) | mapping->mode;
	if (type == PD_RECORD_MMAP2 && !mapping->has_inode)
		misc |= PD_MISC_MMAP_BUILD_ID;
	size_t start = pd_begin_record(enc, type, misc);
	pd_encode_uint(enc, 4, (uint32_t)mapping->pid);
	pd_encode_uint(enc, 4, (uint32_t)mapping->tid);
	pd_encode_uint(enc, 8, mapping->addr);
	pd_encode_uint(enc, 8, mapping->len);
	pd_encode_uint(enc, 8, mapping->pgoff);
	if (type == PD_RECORD_MMAP2)
		encode_mmap2_fields(enc, mapping);
	pd_encode_padded(enc, mapping->name, 8);
	return end_with_trailer(enc, start, trailer);
}

bool pd_encode_sideband(const struct pd_encoder *enc, const struct pd_sideband *sideband,
			const struct pd_trailer *trailer)
{
	const struct pd_field *fields = pd_record_kind_of(sideband->type)->fields;
	size_t start = pd_begin_record(enc, sideband->type, sideband->misc);
	for (size_t i = 0; fields && fields[i].name; i++)
		pd_encode_uint(enc, fields[i].size, sideband->values[i]);
	if (pd_sideband_has_name(sideband->type))
		pd_encode_padded(enc, sideband->name, 8);
	return end_with_trailer(enc, start, trailer);
}

bool pd_encode_build_id(const struct pd_encoder *enc, const struct pd_build_id_entry *entry)
{
	size_t start = pd_begin_record(enc, 0, (uint16_t)(entry->mode | PD_MISC_BUILD_ID_SIZE));
	pd_encode_uint(enc, 4, (uint32_t)entry->pid);
	encode_in_room(enc, entry->id, PD_MAX_BUILD_ID);
	pd_encode_uint(enc, 1, entry->id.size);
	pd_out_repeat(enc->out, 0, 3);
	pd_encode_padded(enc, entry->name, FEATURE_NAME_MULTIPLE);
	return pd_end_record(enc, start);
}
