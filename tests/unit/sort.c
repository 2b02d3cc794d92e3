/* pd_sort_pairs() on seeded keys, with few or many that are equal. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/sort.h"

enum {
	MOST = 3000
};

static void check(const uint64_t *keys, size_t count)
{
	static struct pd_map_entry pairs[MOST];
	bool seen[MOST] = { 0 };
	for (size_t i = 0; i < count; i++)
		pairs[i] = (struct pd_map_entry){ keys[i], i };
	pd_sort_pairs(pairs, count);
	for (size_t i = 0; i < count; i++) {
		assert_true(i == 0 || pairs[i - 1].key <= pairs[i].key);
		assert_true(pairs[i].key == keys[pairs[i].value]);
		assert_false(seen[pairs[i].value]);
		seen[pairs[i].value] = true;
	}
}

static void random_keys_come_out_in_order_with_their_values(void **state)
{
	static const uint64_t ranges[] = { 1, 2, 5, 100, UINT64_MAX };
	static uint64_t keys[MOST];
	uint64_t seed = 0;
	for (size_t count = 0; count < MOST; count += 1 + count / 8) {
		for (size_t range = 0; range < PD_COUNT(ranges); range++) {
			/* The small ranges take in both the least and the greatest key. */
			for (size_t i = 0; i < count; i++)
				keys[i] = pd_mix(pd_mix(++seed)) % ranges[range] - 1;
			check(keys, count);
		}
	}
}

static void keys_in_patterns_come_out_in_order(void **state)
{
	static uint64_t keys[MOST];
	for (size_t period = 1; period <= MOST; period += 1 + period / 8) {
		for (size_t i = 0; i < MOST; i++)
			keys[i] = i / period % 2 ? period - i % period : i % period;
		check(keys, MOST);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_keys_come_out_in_order_with_their_values),
		cmocka_unit_test(keys_in_patterns_come_out_in_order),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
