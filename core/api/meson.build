core_sources += files(
  'iterator.c',
  'open.c',
  'options.c',
  'writer.c',
)
