#include "base/bitmap.h"

#include <inttypes.h>

static size_t bit_count(struct pd_bitmap bitmap)
{
	return 8 * (bitmap.data.size - bitmap.data.size % bitmap.long_size);
}

/** The bits from a place up to the end of their long. */
static uint64_t bits_from(struct pd_bitmap bitmap, size_t place)
{
	size_t long_bits = 8 * bitmap.long_size;
	const uint8_t *word = bitmap.data.data + place / long_bits * bitmap.long_size;
	return pd_load(word, bitmap.long_size, bitmap.big_endian) >> place % long_bits;
}

void pd_out_bitmask(struct pd_out *out, struct pd_bitmap bitmap)
{
	for (size_t end = bit_count(bitmap); end; end -= 32)
		pd_out_printf(out, "%08" PRIx32 "%s", (uint32_t)bits_from(bitmap, end - 32),
			      end > 32 ? "," : "");
}

void pd_out_bit_ranges(struct pd_out *out, struct pd_bitmap bitmap, uint64_t end)
{
	size_t count = PD_MIN(end, bit_count(bitmap));
	const char *separator = "";
	for (size_t bit = 0; bit < count; bit++) {
		size_t first = bit;
		while (bit < count && bits_from(bitmap, bit) & 1)
			bit++;
		if (bit == first)
			continue;
		pd_out_printf(out, "%s%zu", separator, first);
		if (bit - first > 1)
			pd_out_printf(out, "-%zu", bit - 1);
		separator = ",";
	}
}
