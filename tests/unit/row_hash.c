/* pd_hash_rows() and its portable form: rows that are nearly alike, and the ends of rows. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stacks/row_hash.h"

enum {
	LONGEST = 2 * PD_WORDS_AT_ONCE + 7
};

static struct pd_row_key key;

static uint64_t hash_of(void **state, const void *words, size_t count)
{
	struct pd_words row = { words, count };
	uint64_t hash = 1;
	(*state ? pd_hash_rows_portable : pd_hash_rows)(&key, &row, 1, &hash);
	return hash;
}

static void check_new(struct pd_map *seen, uint64_t hash)
{
	struct pd_error err = { 0 };
	uint64_t *count = pd_map_add(seen, hash, &err);
	assert_non_null(count);
	assert_int_equal(++*count, 1);
}

static void every_bit_of_a_row_counts(void **state)
{
	uint64_t words[LONGEST] = { 0 };
	for (size_t count = 1; count <= LONGEST; count++) {
		struct pd_map seen = { 0 };
		check_new(&seen, hash_of(state, words, count));
		for (size_t bit = 0; bit < 64 * count; bit++) {
			words[bit / 64] = PD_BIT(bit % 64);
			check_new(&seen, hash_of(state, words, count));
			words[bit / 64] = 0;
		}
		pd_map_deinit(&seen);
	}
}

static void the_order_of_words_counts(void **state)
{
	struct pd_map seen = { 0 };
	for (size_t first = 0; first < LONGEST; first++) {
		for (size_t second = 0; second < LONGEST; second++) {
			uint64_t words[LONGEST] = { 0 };
			words[first] += 0x55d0c1a01000;
			words[second] += 0x55d0c1a02000;
			check_new(&seen, hash_of(state, words, LONGEST));
		}
	}
	pd_map_deinit(&seen);
}

static void nothing_past_a_row_counts_or_is_read(void **state)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	uint8_t *pages =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_true(pages != MAP_FAILED);
	assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
	memset(pages, 7, page);
	for (size_t count = 0; count <= LONGEST; count++)
		assert_int_equal(hash_of(state, pages + page - 8 * count, count),
				 hash_of(state, pages + 1, count));
	munmap(pages, 2 * page);
}

int main(void)
{
	static bool portable;
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_bit_of_a_row_counts),
		cmocka_unit_test(the_order_of_words_counts),
		cmocka_unit_test(nothing_past_a_row_counts_or_is_read),
		cmocka_unit_test_prestate(every_bit_of_a_row_counts, &portable),
		cmocka_unit_test_prestate(the_order_of_words_counts, &portable),
		cmocka_unit_test_prestate(nothing_past_a_row_counts_or_is_read, &portable),
	};
	pd_row_key_init(&key);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
