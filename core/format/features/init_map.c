#include "format/features/init_map.h"

bool pd_for_each_init_map_record(struct pd_capture *capture,
				 bool (*visit)(void *context, const struct pd_record *record,
					       struct pd_error *err),
				 void *context, struct pd_error *damage, struct pd_error *err)
{
	const struct pd_feature *feature = pd_feature_at_open(capture, PD_FEATURE_INIT_MAP);
	if (!feature)
		return true;
	struct pd_problems problems = { 0 };
	struct pd_stream stream;
	struct pd_record record;
	pd_stream_init(&stream, capture, 0, &problems);
	stream.walker.source = &feature->source;
	stream.walker.offset = feature->extent.offset;
	stream.walker.end = feature->extent.offset + feature->extent.size;
	while (pd_stream_next(&stream, &record, err) && visit(context, &record, err))
		continue;
	if (problems.kept.count)
		pd_fail_with(damage, &problems.kept.items[0].error);
	free(problems.kept.items);
	pd_stream_deinit(&stream);
	return !pd_failed(err);
}
