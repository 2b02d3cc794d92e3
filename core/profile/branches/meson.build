core_sources += files('branch_stacks.c', 'edges.c')
