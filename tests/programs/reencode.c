/*
 * reencode CAPTURE [--swap]: decodes each attr, sample, mapping and sideband record, encodes it
 * again, and fails if the bytes differ. With --swap it prints the records in the other byte order
 * instead.
 */
#include <stdio.h>

#include "format/container/reader.h"
#include "format/records/encode.h"

struct check {
	struct pd_capture *capture;
	struct pd_out out;
	struct pd_encoder enc;
	size_t compared;
};

static bool compare(struct check *check, struct pd_bytes original, uint64_t offset,
		    struct pd_error *err)
{
	struct pd_bytes encoded = { (const uint8_t *)check->out.data, check->out.size };
	check->out.size = 0;
	check->compared++;
	if (check->enc.big_endian != check->capture->header.big_endian)
		return fwrite(encoded.data, encoded.size, 1, stdout);
	return pd_bytes_equal(encoded, original) ||
	       pd_fail(err, PD_MALFORMED, offset, "the bytes at %#" PRIx64 " differ", offset);
}

/** Recorders leave garbage behind a name's NUL, and some pad further than they must. */
static bool has_clean_padding(const struct pd_record *record, struct pd_bytes name, size_t end)
{
	const uint8_t *start = name.data + name.size;
	struct pd_bytes padding = { start, (size_t)(record->bytes.data + end - start) };
	return padding.size <= 8 && pd_all_zero(padding);
}

static bool check_record(void *context, const struct pd_record *record, struct pd_error *err)
{
	struct check *check = context;
	struct pd_events *events = &check->capture->events;
	struct pd_error damage = { 0 };
	struct pd_trailer trailer = { 0 };
	size_t end = pd_read_trailer(events, record, &trailer.who);
	if (end < record->bytes.size)
		trailer.attr = &(trailer.who.event ?: events->list[0])->attr;
	struct pd_sample sample;
	struct pd_mapping mapping;
	struct pd_sideband sideband;
	if (record->type == PD_RECORD_SAMPLE && pd_read_sample(events, record, &sample, &damage))
		pd_encode_sample(&check->enc, &sample.who.event->attr, record->misc, &sample);
	else if (pd_type_bit(record->type) & PD_MAPPING_TYPES &&
		 pd_read_mapping(record, &mapping, &damage) &&
		 has_clean_padding(record, mapping.name, end))
		pd_encode_mapping(&check->enc, record->type, record->misc, &mapping, &trailer);
	else if (pd_is_sideband(record->type) && pd_read_sideband(record, &sideband, &damage) &&
		 (!sideband.name.data || has_clean_padding(record, sideband.name, end)))
		pd_encode_sideband(&check->enc, &sideband, &trailer);
	else
		return true;
	return compare(check, record->bytes, record->offset, err);
}

static bool check_attrs(struct check *check, struct pd_error *err)
{
	const struct pd_events *events = &check->capture->events;
	for (size_t i = 0; i < events->count; i++) {
		const struct pd_attr *attr = &events->list[i]->attr;
		if (pd_attr_field(attr->bytes, 4, 4, check->enc.big_endian) != attr->bytes.size)
			continue;
		pd_encode_attr(&check->enc, attr, attr->bytes.size);
		if (!compare(check, attr->bytes, events->list[i]->offset, err))
			return false;
	}
	return true;
}

int main(int argc, char **argv)
{
	struct pd_job job = { 0 };
	bool swap = argc > 2;
	struct check check = { pd_open(argv[1], NULL, &job) };
	bool ok = check.capture && pd_index_finish(check.capture, &job);
	check.enc =
		(struct pd_encoder){ &check.out, ok && check.capture->header.big_endian != swap };
	ok = ok && (swap || check_attrs(&check, &job.error)) &&
	     pd_for_each_record(check.capture, PD_ALL_TYPES, check_record, &check, &job);
	if (!ok)
		fprintf(stderr, "%s: %s\n", argv[1], job.error.message);
	else if (!swap)
		printf("%zu\n", check.compared);
	pd_out_deinit(&check.out);
	pd_close(check.capture);
	return !ok;
}
