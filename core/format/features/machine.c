/* The features that describe the machine. */
#include "base/bitmap.h"
#include "base/cleanup.h"
#include "format/features/kinds.h"

static const struct pd_field nrcpus_fields[] = {
	{ "available", 4, PD_UINT },
	{ "online", 4, PD_UINT },
	{ 0 },
};

static const struct pd_field e_machine_fields[] = {
	{ "e_machine", 4, PD_UINT },
	{ "e_flags", 4, PD_HEX },
	{ 0 },
};

static void describe_siblings(struct pd_feature_reading *r, const char *key)
{
	for (uint32_t left = pd_read_u32(&r->cur, key); left; left--) {
		struct pd_bytes cpus = pd_read_string(&r->cur, key);
		if (!pd_feature_accept(r))
			return;
		pd_put_text(r->sink, key, cpus);
	}
}

/** The topology does not say how many CPUs it lists. */
static uint32_t available_cpus(struct pd_feature_reading *r)
{
	const struct pd_feature *nrcpus;
	struct pd_error local = { 0 };
	pd_buffer buffer = { 0 };
	if (!pd_feature_find(r->capture, PD_FEATURE_NRCPUS, &nrcpus, r->job))
		return 0;
	struct pd_cursor cur = pd_feature_load(r->capture, nrcpus, &buffer, &local);
	uint32_t count = pd_read_u32(&cur, "available");
	free(buffer.items);
	if (pd_pass_on_failure(r->cur.err, &local) && count == 0)
		pd_fail(r->cur.err, PD_MALFORMED, r->cur.offset,
			"the list of CPUs cannot be read without the count in nrcpus");
	return count;
}

/** Finds the die IDs, which come last, so that each can be on its CPU's line. */
static struct pd_cursor find_die_ids(struct pd_cursor cur, size_t cpus, struct pd_error *err)
{
	cur.err = err;
	pd_read_bytes(&cur, 8 * cpus, "cpus");
	if (pd_at_padding(&cur))
		return (struct pd_cursor){ .err = err };
	for (uint32_t left = pd_read_u32(&cur, "dies"); left && pd_cursor_ok(&cur); left--)
		pd_read_string(&cur, "dies");
	return pd_read_section(&cur, 4 * cpus, "die_id");
}

/* Later writers append each CPU's core and socket, and still later ones the dies. */
static void describe_cpu_topology(struct pd_feature_reading *r)
{
	describe_siblings(r, "sibling_sockets");
	describe_siblings(r, "sibling_threads");
	if (!pd_feature_accept(r) || pd_at_padding(&r->cur))
		return;
	size_t cpus = available_cpus(r);
	struct pd_error met_again_below = { 0 };
	struct pd_cursor dies = find_die_ids(r->cur, cpus, &met_again_below);
	for (size_t cpu = 0; cpu < cpus; cpu++) {
		int32_t core = pd_read_s32(&r->cur, "core_id");
		int32_t socket = pd_read_s32(&r->cur, "socket_id");
		if (!pd_feature_row(r, "cpu"))
			return;
		pd_put_uint(r->sink, "cpu", cpu);
		pd_put_int(r->sink, "core_id", core);
		if (dies.left)
			pd_put_int(r->sink, "die_id", pd_read_s32(&dies, "die_id"));
		pd_put_int(r->sink, "socket_id", socket);
		pd_end_row(r->sink);
	}
	if (pd_at_padding(&r->cur))
		return;
	describe_siblings(r, "sibling_dies");
	pd_read_bytes(&r->cur, 4 * cpus, "die_id");
}

static void describe_numa_node(struct pd_feature_reading *r)
{
	uint32_t node = pd_read_u32(&r->cur, "node");
	uint64_t total = pd_read_u64(&r->cur, "mem_total");
	uint64_t unused = pd_read_u64(&r->cur, "mem_free");
	struct pd_bytes cpus = pd_read_string(&r->cur, "cpus");
	if (!pd_feature_row(r, "node"))
		return;
	pd_put_uint(r->sink, "node", node);
	pd_put_uint(r->sink, "mem_total_kb", total);
	pd_put_uint(r->sink, "mem_free_kb", unused);
	pd_put_text(r->sink, "cpus", cpus);
	pd_end_row(r->sink);
}

static void describe_numa_topology(struct pd_feature_reading *r)
{
	pd_feature_list(r, describe_numa_node);
}

static void describe_pmu_mapping(struct pd_feature_reading *r)
{
	uint32_t type = pd_read_u32(&r->cur, "type");
	struct pd_bytes name = pd_read_string(&r->cur, "name");
	if (!pd_feature_row(r, "pmu"))
		return;
	pd_put_uint(r->sink, "type", type);
	pd_put_text(r->sink, "name", name);
	pd_end_row(r->sink);
}

static void describe_pmu_mappings(struct pd_feature_reading *r)
{
	pd_feature_list(r, describe_pmu_mapping);
}

static void describe_one_cache(struct pd_feature_reading *r)
{
	static const struct pd_field fields[] = {
		{ "level", 4, PD_UINT },
		{ "line_size", 4, PD_UINT },
		{ "sets", 4, PD_UINT },
		{ "ways", 4, PD_UINT },
		{ 0 },
	};
	struct pd_cursor numbers = pd_read_section(&r->cur, 16, "a cache");
	struct pd_bytes type = pd_read_string(&r->cur, "type");
	struct pd_bytes size = pd_read_string(&r->cur, "size");
	struct pd_bytes cpus = pd_read_string(&r->cur, "cpus");
	if (!pd_feature_row(r, "cache"))
		return;
	pd_describe_fields(&numbers, fields, r->sink);
	pd_put_text(r->sink, "type", type);
	pd_put_text(r->sink, "size", size);
	pd_put_text(r->sink, "cpus", cpus);
	pd_end_row(r->sink);
}

static void describe_cache(struct pd_feature_reading *r)
{
	if (pd_feature_version(r, 4, 1))
		pd_feature_list(r, describe_one_cache);
}

static void put_bit_ranges(struct pd_sink *sink, const char *key, struct pd_words words,
			   uint64_t bits)
{
	struct pd_bitmap bitmap = { { words.data, 8 * words.count }, 8, words.big_endian };
	struct pd_out text PD_CLEANUP(pd_out_deinit) = { 0 };
	pd_out_bit_ranges(&text, bitmap, bits);
	sink->out->failed |= text.failed;
	pd_put_text(sink, key,
		    (struct pd_bytes){ (const uint8_t *)text.data, text.failed ? 0 : text.size });
}

static void describe_mem_topology(struct pd_feature_reading *r)
{
	static const struct pd_field fields[] = { { "block_size", 8, PD_UINT }, { 0 } };
	if (!pd_feature_version(r, 8, 1) || !pd_feature_fields(r, fields))
		return;
	for (uint64_t left = pd_read_u64(&r->cur, "the count"); left; left--) {
		uint64_t node = pd_read_u64(&r->cur, "node");
		uint64_t size = pd_read_u64(&r->cur, "size");
		uint64_t bits = pd_read_u64(&r->cur, "the bitmap's size");
		struct pd_words bitmap =
			pd_read_words(&r->cur, bits / 64 + (bits % 64 != 0), "the bitmap");
		if (!pd_feature_row(r, "node"))
			return;
		pd_put_uint(r->sink, "node", node);
		pd_put_uint(r->sink, "size", size);
		put_bit_ranges(r->sink, "blocks", bitmap, bits);
		pd_end_row(r->sink);
	}
}

static void describe_capability(struct pd_feature_reading *r)
{
	struct pd_bytes name = pd_read_string(&r->cur, "a capability's name");
	struct pd_bytes value = pd_read_string(&r->cur, "a capability's value");
	if (!pd_feature_accept(r))
		return;
	pd_key_text(r->sink, name);
	pd_value_text(r->sink, value);
}

static void describe_cpu_pmu_caps(struct pd_feature_reading *r)
{
	pd_feature_list(r, describe_capability);
}

/* The PMU's name follows its capabilities. */
static void describe_caps_of_pmu(struct pd_feature_reading *r)
{
	struct pd_cursor start = r->cur;
	uint64_t strings = 2 * (uint64_t)pd_read_u32(&r->cur, "the count of capabilities");
	for (uint64_t i = 0; i < strings && pd_cursor_ok(&r->cur); i++)
		pd_read_string(&r->cur, "a capability");
	struct pd_bytes name = pd_read_string(&r->cur, "the PMU's name");
	if (!pd_cursor_ok(&r->cur))
		return;
	struct pd_cursor end = r->cur;
	r->cur = start;
	pd_put_text(r->sink, "pmu", name);
	pd_begin_object(r->sink, name);
	pd_feature_list(r, describe_capability);
	pd_end_object(r->sink);
	r->cur = end;
	pd_feature_accept(r);
}

static void describe_pmu_caps(struct pd_feature_reading *r)
{
	pd_feature_list(r, describe_caps_of_pmu);
}

static void describe_hybrid_pmu(struct pd_feature_reading *r)
{
	struct pd_bytes name = pd_read_string(&r->cur, "name");
	struct pd_bytes cpus = pd_read_string(&r->cur, "cpus");
	if (!pd_feature_row(r, "pmu"))
		return;
	pd_put_text(r->sink, "name", name);
	pd_put_text(r->sink, "cpus", cpus);
	pd_end_row(r->sink);
}

static void describe_hybrid_topology(struct pd_feature_reading *r)
{
	pd_feature_list(r, describe_hybrid_pmu);
}

static void describe_domain(struct pd_feature_reading *r, uint32_t cpu, bool named)
{
	uint32_t domain = pd_read_u32(&r->cur, "domain");
	struct pd_bytes name = named ? pd_read_string(&r->cur, "name") : pd_bytes_of("");
	struct pd_bytes mask = pd_read_string(&r->cur, "cpumask");
	struct pd_bytes cpus = pd_read_string(&r->cur, "cpus");
	if (!pd_feature_row(r, "domain"))
		return;
	pd_put_uint(r->sink, "cpu", cpu);
	pd_put_uint(r->sink, "domain", domain);
	if (named)
		pd_put_text(r->sink, "name", name);
	pd_put_text(r->sink, "cpumask", mask);
	pd_put_text(r->sink, "cpus", cpus);
	pd_end_row(r->sink);
}

static void describe_cpu_domain_info(struct pd_feature_reading *r)
{
	enum {
		FIRST_VERSION_WITH_NAMES = 17
	};
	uint32_t version = pd_read_u32(&r->cur, "schedstat_version");
	uint32_t most = pd_read_u32(&r->cur, "max_sched_domains");
	if (!pd_feature_accept(r))
		return;
	pd_put_uint(r->sink, "schedstat_version", version);
	pd_put_uint(r->sink, "max_sched_domains", most);
	/* Offline CPUs are left out, so nrcpus does not say how many follow. */
	while (!pd_at_padding(&r->cur)) {
		uint32_t cpu = pd_read_u32(&r->cur, "cpu");
		uint32_t domains = pd_read_u32(&r->cur, "nr_domains");
		if (!pd_feature_row(r, "cpu"))
			return;
		pd_put_uint(r->sink, "cpu", cpu);
		pd_put_uint(r->sink, "nr_domains", domains);
		pd_end_row(r->sink);
		for (uint32_t i = 0; i < domains && pd_cursor_ok(&r->cur); i++)
			describe_domain(r, cpu, version >= FIRST_VERSION_WITH_NAMES);
	}
}

static void describe_memory_range(struct pd_feature_reading *r)
{
	static const struct pd_field fields[] = {
		{ "base", 8, PD_HEX },
		{ "length", 8, PD_HEX },
		{ "node", 4, PD_INT },
		{ "local_region_id", 1, PD_UINT },
		{ "remote_region_id", 1, PD_UINT },
		{ 0 },
	};
	struct pd_cursor range = pd_read_section(&r->cur, 22, "a range");
	if (!pd_feature_row(r, "range"))
		return;
	pd_describe_fields(&range, fields, r->sink);
	pd_end_row(r->sink);
}

static void describe_memory_ranges(struct pd_feature_reading *r)
{
	pd_feature_list(r, describe_memory_range);
}

const struct pd_feature_kind pd_machine_features[] = {
	{ PD_FEATURE_HOSTNAME, "hostname", pd_describe_string_feature, .may_be_empty = true },
	{ PD_FEATURE_OSRELEASE, "osrelease", pd_describe_string_feature, .may_be_empty = true },
	{ PD_FEATURE_ARCH, "arch", pd_describe_string_feature, .may_be_empty = true },
	{ PD_FEATURE_NRCPUS, "nrcpus", .fields = nrcpus_fields },
	{ PD_FEATURE_CPUDESC, "cpudesc", pd_describe_string_feature, .may_be_empty = true },
	{ PD_FEATURE_CPUID, "cpuid", pd_describe_string_feature, .may_be_empty = true },
	{ PD_FEATURE_TOTAL_MEM, "total_mem", pd_describe_u64_feature },
	{ PD_FEATURE_CPU_TOPOLOGY, "cpu_topology", describe_cpu_topology },
	{ PD_FEATURE_NUMA_TOPOLOGY, "numa_topology", describe_numa_topology },
	{ PD_FEATURE_PMU_MAPPINGS, "pmu_mappings", describe_pmu_mappings },
	{ PD_FEATURE_CACHE, "cache", describe_cache },
	{ PD_FEATURE_MEM_TOPOLOGY, "mem_topology", describe_mem_topology },
	{ PD_FEATURE_CPU_PMU_CAPS, "cpu_pmu_caps", describe_cpu_pmu_caps },
	{ PD_FEATURE_HYBRID_TOPOLOGY, "hybrid_topology", describe_hybrid_topology },
	{ PD_FEATURE_PMU_CAPS, "pmu_caps", describe_pmu_caps },
	{ PD_FEATURE_CPU_DOMAIN_INFO, "cpu_domain_info", describe_cpu_domain_info },
	{ PD_FEATURE_E_MACHINE, "e_machine", .fields = e_machine_fields },
	{ PD_FEATURE_CLN_SIZE, "cln_size", pd_describe_u32_feature },
	{ PD_FEATURE_MEMORY_RANGES, "memory_ranges", describe_memory_ranges },
	{ PD_FEATURE_BOOT_ID, "boot_id", pd_describe_string_feature, .may_be_empty = true },
	{ 0 },
};
