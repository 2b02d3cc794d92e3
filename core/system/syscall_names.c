#include "system/syscall_names.h"

#include <seccomp.h>
#include <stdio.h>

#include "base/escape.h"

enum {
	MAX_NAME = 64,
	LAST_COMMON_ERRNO = 34, /* The rest differ on the architectures that follow older Unixes. */
	FIRST_KERNEL_ERRNO = 512,
};

/** libseccomp's token; 0 if it has none. */
static uint32_t table_of(const char *arch, bool is_32_bit)
{
	static const struct {
		const char *prefix;
		uint32_t native;
		uint32_t for_32_bits;
	} tables[] = {
		{ "x86_64", SCMP_ARCH_X86_64, SCMP_ARCH_X86 },
		{ "i386", SCMP_ARCH_X86, SCMP_ARCH_X86 },
		{ "i586", SCMP_ARCH_X86, SCMP_ARCH_X86 },
		{ "i686", SCMP_ARCH_X86, SCMP_ARCH_X86 },
		{ "aarch64", SCMP_ARCH_AARCH64, SCMP_ARCH_ARM },
		{ "arm64", SCMP_ARCH_AARCH64, SCMP_ARCH_ARM },
		{ "arm", SCMP_ARCH_ARM, SCMP_ARCH_ARM },
		{ "ppc64", SCMP_ARCH_PPC64, SCMP_ARCH_PPC },
		{ "s390x", SCMP_ARCH_S390X, SCMP_ARCH_S390 },
	};
	for (size_t i = 0; i < PD_COUNT(tables); i++) {
		if (pd_starts_with(pd_bytes_of(arch), tables[i].prefix))
			return is_32_bit ? tables[i].for_32_bits : tables[i].native;
	}
	return seccomp_arch_resolve_name(arch);
}

size_t pd_name_syscall(struct pd_syscall_names *names, int32_t number, bool is_32_bit,
		       struct pd_bytes fallback, struct pd_error *err)
{
	uint64_t key = (uint64_t)is_32_bit << 32 | (uint32_t)number;
	const uint64_t *known = pd_map_find(&names->by_number, key);
	if (known)
		return *known;
	/* 0 would ask for this machine's table, and libseccomp has its own use for negative
	 * numbers. */
	uint32_t table = table_of(names->arch, is_32_bit);
	char *name = table && number >= 0 ? seccomp_syscall_resolve_num_arch(table, number) : NULL;
	char numbered[MAX_NAME];
	snprintf(numbered, sizeof(numbered), "syscall_%" PRId32, number);
	if (name || fallback.size > MAX_NAME || !pd_is_plain_word(fallback))
		fallback = pd_bytes_of(name ?: numbered);
	size_t index = pd_names_add(&names->names, fallback, err);
	uint64_t *added = pd_map_add(&names->by_number, key, err);
	free(name);
	if (!added)
		return PD_NO_NAME;
	*added = index;
	return index;
}

void pd_syscall_names_deinit(struct pd_syscall_names *names)
{
	pd_names_deinit(&names->names);
	pd_map_deinit(&names->by_number);
}

bool pd_is_restart(int64_t result)
{
	return result == -512 || result == -513 || result == -514 || result == -516;
}

const char *pd_error_name(const char *arch, int64_t result)
{
	static const char *const kernel_names[] = {
		"ERESTARTSYS", "ERESTARTNOINTR",	"ERESTARTNOHAND",
		"ENOIOCTLCMD", "ERESTART_RESTARTBLOCK", [12] = "ENOTSUPP",
	};
	static const char *const unusual[] = { "alpha", "mips", "parisc", "sparc" };
	uint64_t number = -(uint64_t)result;
	if (number >= FIRST_KERNEL_ERRNO) {
		number -= FIRST_KERNEL_ERRNO;
		return number < PD_COUNT(kernel_names) ? kernel_names[number] : NULL;
	}
	for (size_t i = 0; number > LAST_COMMON_ERRNO && i < PD_COUNT(unusual); i++) {
		if (pd_starts_with(pd_bytes_of(arch), unusual[i]))
			return NULL;
	}
	return number ? strerrorname_np((int)number) : NULL;
}
