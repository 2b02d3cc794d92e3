#include "trace/print/text.h"

#include <arpa/inet.h>

#include "base/escape.h"
#include "base/number.h"

void pd_out_escaped_except(struct pd_out *out, struct pd_bytes text, const char *kept)
{
	size_t start = 0;
	for (size_t at = 0; at < text.size; at++) {
		if (!text.data[at] || !strchr(kept, text.data[at]))
			continue;
		pd_out_escaped(out, (struct pd_bytes){ text.data + start, at - start }, "");
		pd_out_char(out, (char)text.data[at]);
		start = at + 1;
	}
	if (start < text.size)
		pd_out_escaped(out, (struct pd_bytes){ text.data + start, text.size - start }, "");
}

static void put_groups(struct pd_out *out, struct pd_bytes data, size_t group,
		       struct pd_bytes separator)
{
	for (size_t at = 0; at < data.size; at += group) {
		pd_out_write(out, separator.data, at ? separator.size : 0);
		pd_out_hex_bytes(out, (struct pd_bytes){ data.data + at, group });
	}
}

void pd_out_separated_hex(struct pd_out *out, struct pd_bytes data, struct pd_bytes separator)
{
	put_groups(out, data, 1, separator);
}

static bool put_ip_address(struct pd_out *out, struct pd_bytes data, size_t size, bool compressed)
{
	char text[INET6_ADDRSTRLEN];
	if (data.size < size)
		return false;
	if (size == 16 && !compressed)
		put_groups(out, (struct pd_bytes){ data.data, size }, 2, pd_bytes_of(":"));
	else if (inet_ntop(size == 4 ? AF_INET : AF_INET6, data.data, text, sizeof(text)))
		pd_out_string(out, text);
	return true;
}

static bool put_socket_address(struct pd_out *out, const char *options, struct pd_bitmap socket)
{
	struct pd_bytes data = socket.data;
	uint64_t family = data.size >= 8 ? pd_load(data.data, 2, socket.big_endian) : AF_UNSPEC;
	bool has_port = strchr(options, 'p');
	bool is_v6 = family == AF_INET6;
	size_t at = is_v6 ? 8 : 4;
	if (family != AF_INET && !is_v6)
		return false;
	pd_out_string(out, is_v6 && has_port ? "[" : "");
	if (!put_ip_address(out, (struct pd_bytes){ data.data + at, data.size - at },
			    is_v6 ? 16 : 4, strchr(options, 'c')))
		return false;
	if (has_port) {
		pd_out_string(out, is_v6 ? "]:" : ":");
		pd_out_uint(out, pd_load(data.data + 2, 2, true));
	}
	return true;
}

static void put_uuid(struct pd_out *out, const uint8_t *id, char form)
{
	bool big_endian = form != 'l' && form != 'L';
	uint64_t parts[] = { pd_load(id, 4, big_endian), pd_load(id + 4, 2, big_endian),
			     pd_load(id + 6, 2, big_endian), pd_load(id + 8, 2, true),
			     pd_load(id + 10, 6, true) };
	static const int digits[] = { 8, 4, 4, 4, 12 };
	for (size_t i = 0; i < PD_COUNT(parts); i++)
		pd_out_printf(out, form == 'B' || form == 'L' ? "%s%0*" PRIX64 : "%s%0*" PRIx64,
			      i ? "-" : "", digits[i], parts[i]);
}

bool pd_out_pointee(struct pd_out *out, const char *extension, struct pd_bitmap data, int64_t width)
{
	struct pd_bytes bytes = data.data;
	if (strcmp(extension, "I4") == 0)
		return put_ip_address(out, bytes, 4, false);
	if (strncmp(extension, "I6", 2) == 0)
		return put_ip_address(out, bytes, 16, extension[2] == 'c');
	if (strncmp(extension, "IS", 2) == 0)
		return put_socket_address(out, extension + 2, data);
	if (strcmp(extension, "M") == 0 && bytes.size >= 6) {
		put_groups(out, (struct pd_bytes){ bytes.data, 6 }, 1, pd_bytes_of(":"));
	} else if (extension[0] == 'U' && bytes.size >= 16) {
		put_uuid(out, bytes.data, extension[1]);
	} else if (extension[0] == 'h' && (uint64_t)width <= bytes.size) {
		char form = extension[1];
		const char *separator = form == 'C' ? ":" : form == 'D' ? "-" : form ? "" : " ";
		put_groups(out, (struct pd_bytes){ bytes.data, width }, 1, pd_bytes_of(separator));
	} else if (strcmp(extension, "bl") == 0 && width >= 0) {
		pd_out_bit_ranges(out, data, (uint64_t)width);
	} else {
		return false;
	}
	return true;
}
