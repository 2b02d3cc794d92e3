#include "format/features/tracing_data.h"

#include <limits.h>

static bool expect(struct pd_cursor *cur, const char *text, size_t size, const char *what)
{
	uint64_t offset = cur->offset;
	struct pd_bytes wanted = { (const uint8_t *)text, size };
	if (pd_bytes_equal(pd_read_bytes(cur, size, what), wanted))
		return true;
	pd_fail(cur->err, PD_MALFORMED, offset, "the tracing data lacks %s", what);
	return false;
}

static void read_start(struct pd_cursor *cur, struct pd_tracing_data *data)
{
	struct pd_bytes version = pd_read_c_string(cur, "version");
	data->big_endian = pd_read_u8(cur, "the byte order");
	cur->big_endian = data->big_endian;
	data->long_size = pd_read_u8(cur, "long_size");
	data->page_size = pd_read_u32(cur, "page_size");
	if (pd_cursor_ok(cur)) {
		data->version = version;
		data->end = cur->offset;
	}
}

static struct pd_bytes read_text(struct pd_cursor *cur, size_t length_size,
				 struct pd_tracing_data *data, const char *what)
{
	struct pd_bytes text = pd_read_bytes(cur, pd_read_uint(cur, length_size, what), what);
	if (pd_cursor_ok(cur))
		data->end = cur->offset;
	return text;
}

static struct pd_bytes read_header(struct pd_cursor *cur, struct pd_tracing_data *data,
				   const char *name)
{
	expect(cur, name, strlen(name) + 1, name);
	return read_text(cur, 8, data, name);
}

static void read_formats(struct pd_cursor *cur, struct pd_bytes system,
			 struct pd_tracing_data *data)
{
	for (uint32_t left = pd_read_u32(cur, "the count of formats"); left; left--) {
		struct pd_bytes text = read_text(cur, 8, data, "a format");
		struct pd_tracing_format format = { system, text, cur->offset - text.size };
		if (!pd_cursor_ok(cur) || !pd_push(&data->formats, format, cur->err))
			return;
	}
}

/** It names a directory, and the line for each of its formats repeats it. */
static struct pd_bytes read_system_name(struct pd_cursor *cur)
{
	uint64_t offset = cur->offset;
	struct pd_bytes name = pd_read_c_string(cur, "a system's name");
	if (name.size > NAME_MAX)
		pd_fail(cur->err, PD_MALFORMED, offset, "a system's name cannot have %zu bytes",
			name.size);
	return name;
}

static bool has_cmdlines(struct pd_bytes version)
{
	return !(version.size == 3 && pd_starts_with(version, "0.") && version.data[2] < '6');
}

bool pd_read_tracing_data(struct pd_cursor *cur, struct pd_tracing_data *data)
{
	*data = (struct pd_tracing_data){ .end = cur->offset };
	if (!expect(cur, "\x17\x08\x44tracing", 10, "its magic"))
		return false;
	read_start(cur, data);
	data->header_page = read_header(cur, data, "header_page");
	data->header_event = read_header(cur, data, "header_event");
	read_formats(cur, pd_bytes_of("ftrace"), data);
	uint32_t systems = pd_read_u32(cur, "the count of systems");
	for (; systems && pd_cursor_ok(cur); systems--)
		read_formats(cur, read_system_name(cur), data);
	data->kallsyms = read_text(cur, 4, data, "kallsyms");
	data->printk = read_text(cur, 4, data, "printk");
	if (has_cmdlines(data->version))
		data->cmdlines = read_text(cur, 8, data, "cmdlines");
	return pd_cursor_ok(cur);
}

void pd_tracing_data_deinit(struct pd_tracing_data *data)
{
	free(data->formats.items);
}

struct pd_bytes pd_tracing_next_line(struct pd_bytes *text)
{
	struct pd_bytes line = *text;
	const uint8_t *end = line.size ? memchr(line.data, '\n', line.size) : NULL;
	if (end) {
		line.size = (size_t)(end - line.data);
		text->data = end + 1;
	}
	text->size -= line.size + (end != NULL);
	return line;
}

struct pd_bytes pd_tracing_format_value(const struct pd_tracing_format *format, const char *start)
{
	size_t skipped = strlen(start);
	for (struct pd_bytes text = format->text; text.size;) {
		struct pd_bytes line = pd_tracing_next_line(&text);
		if (pd_starts_with(line, start))
			return (struct pd_bytes){ line.data + skipped, line.size - skipped };
	}
	return (struct pd_bytes){ 0 };
}
