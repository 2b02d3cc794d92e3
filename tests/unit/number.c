/* Numbers and dates against printf and gmtime, through the fast path and the portable one. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include <cmocka.h>

#include "base/hex_words.h"
#include "base/map.h"
#include "view/profile/columns.h"

enum {
	ROUNDS = 20000
};

/** The values around each power of two and of ten, then seeded ones of every length. */
static uint64_t test_value(size_t n)
{
	size_t power = n / 3;
	if (power < 64)
		return PD_BIT(power) + n % 3 - 1;
	if (power < 64 + PD_COUNT(pd_powers_of_ten))
		return pd_powers_of_ten[power - 64] + n % 3 - 1;
	return n % 1000 == 0 ? UINT64_MAX : pd_mix(pd_mix(n)) >> n % 64;
}

static void write_all_forms(struct pd_out *out, uint64_t value)
{
	pd_out_uint(out, value);
	pd_out_char(out, ' ');
	pd_out_int(out, (int64_t)value);
	pd_out_char(out, ' ');
	pd_out_hex(out, value);
	pd_out_char(out, '\0');
}

static void numbers_are_written_and_measured_as_printf_does(void **state)
{
	for (size_t n = 0; n < ROUNDS; n++) {
		uint64_t value = test_value(n);
		char expected[80];
		snprintf(expected, sizeof(expected), "%" PRIu64 " %" PRId64 " %" PRIx64, value,
			 (int64_t)value, value);
		struct pd_out written = { 0 };
		struct pd_out counted = { .counting = true };
		write_all_forms(&written, value);
		write_all_forms(&counted, value);
		assert_string_equal(written.data, expected);
		assert_int_equal(counted.size, strlen(expected) + 1);
		pd_out_deinit(&written);
	}
}

static void the_portable_hex_digits_equal_the_vector_ones(void **state)
{
	for (size_t n = 0; n < ROUNDS; n++) {
		char fast[16];
		char portable[16];
		pd_format_hex16(fast, test_value(n));
		pd_format_hex16_portable(portable, test_value(n));
		assert_memory_equal(fast, portable, sizeof(fast));
		assert_int_equal(pd_top_bit(test_value(n)),
				 63 - __builtin_clzll(test_value(n) | 1));
	}
}

static void rows_of_words_are_written_and_measured_as_printf_does(void **state)
{
	typeof(pd_join_hex_words) *const joiners[] = { pd_join_hex_words,
						       pd_join_hex_words_portable };
	for (size_t n = 0; n < ROUNDS; n++) {
		uint8_t row[8 * 8];
		struct pd_words words = { row, n % 9, n % 7 == 0 };
		char expected[8 * 19 + 1];
		size_t size = 0;
		for (size_t i = 0; i < words.count; i++) {
			pd_store(row + 8 * i, 8, words.big_endian, test_value(n + i));
			size += (size_t)snprintf(expected + size, sizeof(expected) - size,
						 "%" PRIx64 ",0x", test_value(n + i));
		}
		for (size_t i = 0; i < PD_COUNT(joiners); i++) {
			static const char joint[8] = ",0x";
			char *text = test_malloc(size + 16);
			assert_int_equal(joiners[i](NULL, words, joint, 3), size);
			assert_int_equal(joiners[i](text, words, joint, 3), size);
			assert_memory_equal(text, expected, size);
			test_free(text);
		}
	}
}

static void columns_are_filled_as_printf_does(void **state)
{
	for (size_t n = 0; n < ROUNDS; n++) {
		for (int width = 1; width <= 16; width++) {
			uint64_t value = test_value(n);
			char expected[80];
			char text[80];
			struct pd_run runs[] = { { text }, { NULL } };
			snprintf(expected, sizeof(expected), "%*" PRIu64 "%0*" PRIu64, width, value,
				 width, value);
			for (size_t i = 0; i < PD_COUNT(runs); i++) {
				pd_run_filled(&runs[i], value, ' ', (size_t)width);
				pd_run_filled(&runs[i], value, '0', (size_t)width);
				assert_int_equal(runs[i].size, strlen(expected));
			}
			assert_memory_equal(text, expected, strlen(expected));
		}
	}
}

static void every_day_has_the_date_that_gmtime_gives(void **state)
{
	const uint64_t second = 1000000000;
	uint64_t last = (sizeof(time_t) < 8 ? INT32_MAX : UINT64_MAX / second) - 86400;
	for (uint64_t day = 0; day * 86400 < last; day++) {
		time_t seconds = (time_t)(day * 86400 + pd_mix(day) % 86400);
		uint64_t fraction = pd_mix(day + 1) % second;
		struct tm parts;
		char expected[80];
		size_t length =
			strftime(expected, sizeof(expected), "%FT%T", gmtime_r(&seconds, &parts));
		snprintf(expected + length, sizeof(expected) - length, ".%09" PRIu64 "Z", fraction);
		struct pd_out out = { 0 };
		pd_out_wall_time(&out, (uint64_t)seconds * second + fraction);
		pd_out_char(&out, '\0');
		assert_string_equal(out.data, expected);
		pd_out_deinit(&out);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_written_and_measured_as_printf_does),
		cmocka_unit_test(the_portable_hex_digits_equal_the_vector_ones),
		cmocka_unit_test(rows_of_words_are_written_and_measured_as_printf_does),
		cmocka_unit_test(columns_are_filled_as_printf_does),
		cmocka_unit_test(every_day_has_the_date_that_gmtime_gives),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
