core_sources += files(
  'follow.c',
  'iterator.c',
  'open.c',
  'options.c',
  'stacks.c',
  'writer.c',
)
