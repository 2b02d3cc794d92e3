core_sources += files(
  'export.c',
)
