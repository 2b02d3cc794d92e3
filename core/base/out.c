#include "base/out.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/number.h"

char *pd_out_grow(struct pd_out *out, size_t size)
{
	size_t capacity = PD_MAX(out->size + size + 4096, out->capacity + out->capacity / 2);
	bool allowed = !out->limit || out->size + size <= out->limit;
	char *data = allowed ? realloc(out->data, capacity) : NULL;
	if (!data) {
		out->failed = true;
		out->counting = true;
		return NULL;
	}
	out->data = data;
	out->capacity = capacity;
	return data + out->size;
}

void pd_out_repeat(struct pd_out *out, char c, size_t count)
{
	char *at = pd_out_room(out, count);
	if (at)
		memset(at, c, count);
	out->size += count;
}

void pd_out_printf(struct pd_out *out, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	int length = vsnprintf(NULL, 0, format, args);
	va_end(args);
	size_t size = (size_t)PD_MAX(length, 0);
	char *at = pd_out_room(out, size);
	if (at) {
		va_start(args, format);
		vsnprintf(at, size + 1, format, args);
		va_end(args);
	}
	out->size += size;
}

void pd_out_hex_bytes(struct pd_out *out, struct pd_bytes bytes)
{
	char *at = pd_out_room(out, 2 * bytes.size);
	out->size += 2 * bytes.size;
	if (!at)
		return;
	size_t done = 0;
	for (; done + 8 <= bytes.size; done += 8)
		pd_format_hex16(at + 2 * done, pd_load(bytes.data + done, 8, true));
	for (; done < bytes.size; done++)
		pd_format_hex(at + 2 * done, bytes.data[done], 2);
}

struct date {
	uint32_t year;
	uint32_t month;
	uint32_t day;
};

/* Not gmtime_r: it takes a lock that all rendering threads would share, once for every line. */
static struct date date_of(uint32_t days_since_1970)
{
	/* Counted from 1 March 1600, a leap day is the last day of whatever period it lengthens. */
	uint32_t days = days_since_1970 + 135080;
	uint32_t centuries = (4 * days + 3) / 146097;
	days -= 146097 * centuries / 4;
	uint32_t years = (4 * days + 3) / 1461;
	days -= 1461 * years / 4;
	uint32_t months = (5 * days + 2) / 153;
	return (struct date){
		.year = 1600 + 100 * centuries + years + (months >= 10),
		.month = (months + 2) % 12 + 1,
		.day = days - (153 * months + 2) / 5 + 1,
	};
}

/** Writes a part of a time and the mark after it; returns where the next part goes. */
static inline char *put_part(char *at, uint64_t value, size_t digits, char mark)
{
	pd_format_decimal(at, value, digits);
	at[digits] = mark;
	return at + digits + 1;
}

void pd_out_wall_time(struct pd_out *out, uint64_t nanoseconds)
{
	size_t length = strlen("2024-03-28T00:45:12.640913120Z");
	char *at = pd_out_room(out, length);
	out->size += length;
	if (!at)
		return;
	uint64_t seconds = nanoseconds / 1000000000;
	struct date date = date_of((uint32_t)(seconds / 86400));
	at = put_part(at, date.year, 4, '-');
	at = put_part(at, date.month, 2, '-');
	at = put_part(at, date.day, 2, 'T');
	at = put_part(at, seconds / 3600 % 24, 2, ':');
	at = put_part(at, seconds / 60 % 60, 2, ':');
	at = put_part(at, seconds % 60, 2, '.');
	put_part(at, nanoseconds % 1000000000, 9, 'Z');
}

void pd_out_deinit(struct pd_out *out)
{
	free(out->data);
	*out = (struct pd_out){ 0 };
}
