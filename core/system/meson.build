core_deps += dependency('libseccomp')

core_sources += files(
  'counts.c',
  'coverage.c',
  'gaps.c',
  'paged_array.c',
  'replay.c',
  'schedule.c',
  'schedule_events.c',
  'syscall_names.c',
  'syscalls.c',
  'trace_events.c',
)
