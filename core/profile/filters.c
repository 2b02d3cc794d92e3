#include "profile/filters.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "base/escape.h"
#include "profile/observer.h"
#include "profile/pattern.h"

/** Reads digits. False if there are none, or too many. */
static bool take_number(const char **text, uint64_t *number)
{
	const char *start = *text;
	for (*number = 0; isdigit((uint8_t) * *text); ++*text) {
		if (__builtin_mul_overflow(*number, 10, number) ||
		    __builtin_add_overflow(*number, **text - '0', number))
			return false;
	}
	return *text > start;
}

static bool take_prefix(const char **text, const char *prefix)
{
	bool found = strncmp(*text, prefix, strlen(prefix)) == 0;
	*text += found ? strlen(prefix) : 0;
	return found;
}

/** A sample that has no pid is shown with -1, so numbers can be negative. */
static bool take_id(const char **text, int64_t *id)
{
	bool negative = take_prefix(text, "-");
	uint64_t number;
	if (!take_number(text, &number) || number > UINT32_MAX)
		return false;
	*id = negative ? -(int64_t)number : (int64_t)number;
	return true;
}

static bool parse_numbers(struct pd_capture *capture, const char *value,
			  struct pd_filter_room *room, struct pd_job *job)
{
	do {
		struct pd_number_range *range = &room->numbers[room->filter.number_count++];
		if (!take_id(&value, &range->first))
			return false;
		range->last = range->first;
		if (take_prefix(&value, "-") &&
		    (!take_id(&value, &range->last) || range->last < range->first))
			return false;
	} while (take_prefix(&value, ","));
	return !*value;
}

static bool parse_pattern(struct pd_capture *capture, const char *value,
			  struct pd_filter_room *room, struct pd_job *job)
{
	room->filter.pattern = value;
	return *value && pd_pattern_is_valid(value);
}

static bool parse_mode(struct pd_capture *capture, const char *value, struct pd_filter_room *room,
		       struct pd_job *job)
{
	bool is_user = strcmp(value, "user") == 0;
	enum pd_mode host = is_user ? PD_MODE_USER : PD_MODE_KERNEL;
	enum pd_mode guest = is_user ? PD_MODE_GUEST_USER : PD_MODE_GUEST_KERNEL;
	room->numbers[room->filter.number_count++] = (struct pd_number_range){ host, host };
	room->numbers[room->filter.number_count++] = (struct pd_number_range){ guest, guest };
	return is_user || strcmp(value, "kernel") == 0;
}

/** In nanoseconds; 0 if there is none. */
static uint64_t take_unit(const char **text)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	uint64_t size = 1;
	for (size_t i = 0; i < PD_COUNT(units); i++, size *= 1000) {
		if (take_prefix(text, units[i]))
			return size;
	}
	return 0;
}

/** A time with a unit counts from `start`. */
static bool take_time(const char **text, uint64_t start, uint64_t *time)
{
	if (!take_number(text, time))
		return false;
	const char *fraction = NULL;
	if (**text == '.' && isdigit((uint8_t)(*text)[1])) {
		fraction = ++*text;
		*text += strspn(*text, "0123456789");
	}
	uint64_t unit = take_unit(text);
	if (!unit)
		return !fraction;
	uint64_t part = 0;
	for (uint64_t place = unit / 10; fraction && isdigit((uint8_t)*fraction); place /= 10)
		part += place * (uint64_t)(*fraction++ - '0');
	return !__builtin_mul_overflow(*time, unit, time) &&
	       !__builtin_add_overflow(*time, part, time) &&
	       !__builtin_add_overflow(*time, start, time);
}

static bool parse_times(struct pd_capture *capture, const char *value, struct pd_filter_room *room,
			struct pd_job *job)
{
	if (!pd_index_finish(capture, job))
		return false;
	const struct pd_totals *totals = &capture->index.totals;
	uint64_t start = totals->first_time;
	bool has_unit = strchr(value, 's');
	if (has_unit && start > totals->last_time)
		return pd_fail(&job->error, PD_INVALID, PD_NO_OFFSET,
			       "the capture has no sample with a time to count from; give a time "
			       "as the records print it");
	uint64_t from = 0;
	uint64_t until = UINT64_MAX;
	if ((*value != '.' && !take_time(&value, start, &from)) || !take_prefix(&value, "..") ||
	    (*value && !take_time(&value, start, &until)) || *value || until < from)
		return false;
	/* 100..200ms means 100ms..200ms to its writer, and not a time just after the boot. */
	if (has_unit && from > 0 && from < start)
		return false;
	/* In 1..2 the unit was forgotten: no time of the capture is nearly that small. */
	uint64_t first_bound = from ?: until;
	if (!has_unit && start <= totals->last_time && first_bound && first_bound < start / 1000000)
		return false;
	/* Time 0 is no real one, so it can stand for a window with nothing in it. */
	room->filter.window = (struct pd_time_range){ PD_MAX(from, 1), until ? until - 1 : 0 };
	if (!room->filter.is_negated)
		room->filter.times = room->filter.window;
	return true;
}

static bool has_number(const struct pd_filter *filter, int64_t number)
{
	for (size_t i = 0; i < filter->number_count; i++) {
		if (number >= filter->numbers[i].first && number <= filter->numbers[i].last)
			return true;
	}
	return false;
}

/** The text must live as long as the capture: the answer is cached by its address. */
static bool has_name(const struct pd_filter *filter, struct pd_observer *observer,
		     struct pd_bytes text, bool is_path, struct pd_job *job)
{
	enum {
		UNTRIED,
		MATCHES,
		DIFFERS
	};
	uint64_t key = pd_mix((uintptr_t)filter) + (uintptr_t)text.data;
	uint8_t *answer = pd_map_find(&observer->matches, key)
				  ?: pd_map_add(&observer->matches, key, &job->error);
	if (answer && *answer == UNTRIED) {
		bool matches =
			pd_pattern_matches(filter->pattern, text) ||
			(is_path && pd_pattern_matches(filter->pattern, pd_last_component(text)));
		*answer = matches ? MATCHES : DIFFERS;
	}
	return answer && *answer == MATCHES;
}

static bool match_pid(const struct pd_filter *filter, struct pd_observer *observer,
		      struct pd_job *job)
{
	return has_number(filter, observer->seen.pid);
}

static bool match_tid(const struct pd_filter *filter, struct pd_observer *observer,
		      struct pd_job *job)
{
	return has_number(filter, observer->seen.tid);
}

static bool match_cpu(const struct pd_filter *filter, struct pd_observer *observer,
		      struct pd_job *job)
{
	return has_number(filter, pd_observed_cpu(&observer->seen));
}

static bool match_mode(const struct pd_filter *filter, struct pd_observer *observer,
		       struct pd_job *job)
{
	return has_number(filter, observer->seen.mode);
}

static bool match_time(const struct pd_filter *filter, struct pd_observer *observer,
		       struct pd_job *job)
{
	uint64_t time = observer->seen.moment.time;
	return time >= filter->window.first && time <= filter->window.last;
}

static bool match_comm(const struct pd_filter *filter, struct pd_observer *observer,
		       struct pd_job *job)
{
	return has_name(filter, observer, observer->seen.comm->text, false, job);
}

static bool match_process(const struct pd_filter *filter, struct pd_observer *observer,
			  struct pd_job *job)
{
	const struct pd_name *name = pd_observed_process_name(observer, job);
	return name && has_name(filter, observer, name->text, false, job);
}

static bool match_binary(const struct pd_filter *filter, struct pd_observer *observer,
			 struct pd_job *job)
{
	const struct pd_site *site = pd_find_ip_site(observer, job);
	return site && has_name(filter, observer, pd_binary_name(site->place.binary), true, job);
}

static bool match_function(const struct pd_filter *filter, struct pd_observer *observer,
			   struct pd_job *job)
{
	if (!pd_find_frames(observer, job))
		return false;
	pd_each(frame, &observer->frames) {
		if (has_name(filter, observer, pd_function_of(observer, *frame)->name->text, false,
			     job))
			return true;
	}
	return false;
}

static const struct pd_filter_kind kinds[] = {
	{ "pid", "42 or 7,9-12", parse_numbers, match_pid },
	{ "tid", "42 or 7,9-12", parse_numbers, match_tid },
	{ "cpu", "0 or 0-3,8", parse_numbers, match_cpu },
	{ "comm", "worker* (% is %25)", parse_pattern, match_comm },
	{ "process", "nginx* (% is %25)", parse_pattern, match_process },
	{ "binary", "libc.so* (% is %25)", parse_pattern, match_binary, .needs_symbols = true },
	{ "function", "parse_* (% is %25)", parse_pattern, match_function, .needs_symbols = true },
	{ "mode", "user or kernel", parse_mode, match_mode },
	{ "time", "1.5s..2s or ..200ms, each time with its unit, the earlier first", parse_times,
	  match_time },
};

/** Without a kind, it is the key that is wrong. */
static void fail_malformed(const char *text, const struct pd_filter_kind *kind,
			   struct pd_error *err)
{
	struct pd_out message PD_CLEANUP(pd_out_deinit) = { 0 };
	pd_out_escaped(&message, pd_bytes_of(text), "");
	if (kind) {
		pd_out_printf(&message, ": %s takes a value such as %s", kind->key, kind->example);
	} else {
		pd_out_string(&message, ": a filter is KEY=VALUE or KEY!=VALUE, and the keys are");
		for (size_t i = 0; i < PD_COUNT(kinds); i++)
			pd_out_printf(&message, "%s %s", i ? "," : "", kinds[i].key);
	}
	if (message.failed)
		pd_fail_memory(err);
	else
		pd_fail(err, PD_INVALID, PD_NO_OFFSET, "%.*s", (int)message.size, message.data);
}

const struct pd_filter *pd_parse_filter(struct pd_capture *capture, const char *text,
					struct pd_filter_room *room, struct pd_job *job)
{
	for (const struct pd_filter_kind *kind = kinds; kind < kinds + PD_COUNT(kinds); kind++) {
		const char *value = text;
		if (!take_prefix(&value, kind->key))
			continue;
		room->filter = (struct pd_filter){ kind, take_prefix(&value, "!"), PD_ALL_TIMES,
						   .pattern = "", .numbers = room->numbers };
		if (!take_prefix(&value, "="))
			continue;
		if (kind->parse(capture, value, room, job))
			return &room->filter;
		fail_malformed(text, kind, &job->error);
		return NULL;
	}
	fail_malformed(text, NULL, &job->error);
	return NULL;
}

const struct pd_filter *pd_copy_filter(const struct pd_filter *filter, struct pd_arena *arena,
				       struct pd_error *err)
{
	size_t size = filter->number_count * sizeof(*filter->numbers);
	struct pd_filter *copy = pd_arena_allocate(arena, sizeof(*copy) + size, err);
	if (!copy)
		return NULL;
	*copy = *filter;
	copy->numbers = memcpy(copy + 1, filter->numbers, size);
	copy->pattern = pd_arena_copy(arena, pd_bytes_of(filter->pattern), err);
	return copy->pattern ? copy : NULL;
}
