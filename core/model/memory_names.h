/* The names that the kernel gives to mappings of memory, which no file on disk lies behind. */
#pragma once

#include "base/bytes.h"

static inline bool pd_names_anonymous_memory(struct pd_bytes name)
{
	static const char *const starts[] = {
		"//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "[stack", "[heap]", "[anon:",
	};
	for (size_t i = 0; i < sizeof(starts) / sizeof(*starts); i++) {
		if (pd_starts_with(name, starts[i]))
			return true;
	}
	return name.size == 0;
}

/** A memfd or huge pages, which may hold a JIT's code or a whole program. */
static inline bool pd_names_memory_file(struct pd_bytes name)
{
	return pd_starts_with(name, "/memfd:") || pd_starts_with(name, "/dev/hugepages/") ||
	       memmem(name.data, name.size, "/libhugetlbfs.tmp.", strlen("/libhugetlbfs.tmp."));
}
