core_sources += files('count.c', 'log_reader.c', 'sched.c', 'syscalls.c')
