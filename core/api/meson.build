core_sources += files(
  'iterator.c',
  'open.c',
  'options.c',
  'stacks.c',
  'writer.c',
)
