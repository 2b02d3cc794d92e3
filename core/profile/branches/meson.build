core_sources += files('edges.c')
