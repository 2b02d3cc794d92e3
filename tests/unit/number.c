/* Numbers and dates against printf and gmtime, through the fast path and the portable one. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include <cmocka.h>

#include "base/map.h"
#include "base/number.h"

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
		cmocka_unit_test(every_day_has_the_date_that_gmtime_gives),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
