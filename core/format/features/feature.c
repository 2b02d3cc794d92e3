#include "format/features/feature.h"

#include "format/capture.h"

const struct pd_feature *pd_feature_at_open(const struct pd_capture *capture, unsigned number)
{
	return capture->features[number].present ? &capture->features[number] : NULL;
}

bool pd_feature_find(struct pd_capture *capture, unsigned number, const struct pd_feature **feature,
		     struct pd_job *job)
{
	*feature = pd_feature_at_open(capture, number);
	if (*feature || capture->header.form != PD_FORM_PIPE)
		return true;
	if (!pd_index_finish(capture, job))
		return false;
	if (capture->late_features[number].present)
		*feature = &capture->late_features[number];
	return true;
}

struct pd_cursor pd_feature_load(const struct pd_capture *capture, const struct pd_feature *feature,
				 pd_buffer *buffer, struct pd_error *err)
{
	struct pd_cursor cur = { .big_endian = capture->header.big_endian, .err = err };
	if (!feature)
		return cur;
	cur.offset = feature->offset;
	if (feature->extent.size > PD_MAX_FEATURE_SIZE) {
		pd_fail(err, PD_UNSUPPORTED, feature->offset,
			"it is larger than the limit of %d MB", PD_MAX_FEATURE_SIZE >> 20);
	} else if (pd_source_load(&feature->source, feature->extent, buffer, err)) {
		cur.next = buffer->items;
		cur.left = buffer->count;
	}
	return cur;
}

struct pd_bytes pd_meta_info_find(struct pd_cursor meta_info, const char *key)
{
	while (meta_info.left && pd_cursor_ok(&meta_info)) {
		struct pd_bytes name = pd_read_c_string(&meta_info, "key");
		struct pd_bytes value = pd_read_c_string(&meta_info, "value");
		if (pd_bytes_equal(name, pd_bytes_of(key)))
			return value;
	}
	return (struct pd_bytes){ 0 };
}
