/*
 * Preloaded, this makes allocation number $FAIL_ALLOCATION fail, counting only those that the
 * program asks for itself: its libraries' are theirs to handle. Without that variable, it prints
 * their count.
 */
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static atomic_long allocations;

static bool must_fail(const void *caller)
{
	/* The program's own code follows its headers, and the libraries lie far away. */
	const uintptr_t program_size = 64 << 20;
	if ((uintptr_t)caller - getauxval(AT_PHDR) > program_size)
		return false;
	if (++allocations != strtol(getenv("FAIL_ALLOCATION") ?: "0", NULL, 10))
		return false;
	errno = ENOMEM;
	return true;
}

void *malloc(size_t size)
{
	return must_fail(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return must_fail(__builtin_return_address(0)) ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return must_fail(__builtin_return_address(0)) ? NULL : __libc_realloc(ptr, size);
}

void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
	size_t total;
	if (__builtin_mul_overflow(nmemb, size, &total) || must_fail(__builtin_return_address(0)))
		return NULL;
	return __libc_realloc(ptr, total);
}

__attribute__((destructor)) static void report(void)
{
	if (!getenv("FAIL_ALLOCATION"))
		fprintf(stderr, "%ld\n", (long)allocations);
}
