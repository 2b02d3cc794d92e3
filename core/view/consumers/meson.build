core_sources += files('optimisers.c')
