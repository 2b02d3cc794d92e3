/*
 * The few loops that gain from AVX2 are compiled twice, and the processor picks. A build with
 * PD_PORTABLE uses no instruction of any one processor.
 */
#pragma once

#include <stdbool.h>

#if defined(__x86_64__) && !defined(PD_PORTABLE)
#define PD_X86 1
#define PD_WIDE __attribute__((target("avx2,bmi,bmi2,lzcnt,movbe")))
/* Every processor with these two runs the rest. */
#define pd_cpu_is_wide() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
#else
#define PD_WIDE
#define pd_cpu_is_wide() false
#endif
