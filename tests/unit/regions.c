/* pd_locate() against a plain search, on seeded families of processes with overlapping mappings. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "model/region_index.h"

enum {
	FAMILIES = 200,
	PROCESSES = 5,
	EPOCHS = 40,
	ADDRESSES = 32
};

static uint64_t pick(uint64_t *seed, uint64_t below)
{
	return pd_mix(pd_mix(++*seed)) % below;
}

static const struct pd_region *search(const struct pd_process *process, uint64_t address,
				      pd_epoch epoch)
{
	for (; process; epoch = process->since, process = process->parent) {
		for (size_t i = process->regions.count; i-- > 0;) {
			const struct pd_region *region = &process->regions.items[i];
			if (region->since <= epoch && region->start <= address &&
			    address <= region->last)
				return region;
		}
	}
	return NULL;
}

/** Each epoch is a fork or a mapping. Returns how many processes there are. */
static size_t make_family(struct pd_process *processes, uint64_t *seed)
{
	struct pd_error err = { 0 };
	size_t count = 1;
	for (pd_epoch epoch = 1; epoch < EPOCHS; epoch++) {
		struct pd_process *actor = &processes[pick(seed, count)];
		if (count < PROCESSES && pick(seed, 5) == 0) {
			processes[count++] = (struct pd_process){ .since = epoch, .parent = actor };
			continue;
		}
		struct pd_region region = { .start = pick(seed, ADDRESSES), .since = epoch };
		region.last = pick(seed, 20) ? region.start + pick(seed, 8) : UINT64_MAX;
		assert_true(pd_push(&actor->regions, region, &err));
	}
	return count;
}

static void check(const struct pd_process *process, uint64_t address, pd_epoch epoch)
{
	struct pd_mapped_range found = pd_locate(process, address, epoch);
	assert_ptr_equal(found.region, search(process, address, epoch));
	assert_true(found.first_address <= address && address <= found.last_address);
	assert_true(found.first_epoch <= epoch && epoch <= found.last_epoch);
	assert_ptr_equal(found.region, search(process, found.first_address, found.first_epoch));
	assert_ptr_equal(found.region, search(process, found.last_address, found.last_epoch));
}

static void the_newest_mapping_is_found_and_holds_as_far_as_stated(void **state)
{
	uint64_t seed = 0;
	for (size_t family = 0; family < FAMILIES; family++) {
		struct pd_process processes[PROCESSES] = { 0 };
		struct pd_arena arena = { 0 };
		struct pd_error err = { 0 };
		size_t count = make_family(processes, &seed);
		for (size_t i = 0; i < count; i++) {
			assert_true(pd_index_regions(&processes[i], &arena, &err));
			for (size_t n = 0; n < (size_t)EPOCHS * ADDRESSES; n++)
				check(&processes[i], n % ADDRESSES, (pd_epoch)(n / ADDRESSES));
		}
		for (size_t i = 0; i < count; i++)
			free(processes[i].regions.items);
		pd_arena_deinit(&arena);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_newest_mapping_is_found_and_holds_as_far_as_stated),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
