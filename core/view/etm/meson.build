core_sources += files(
  'etm.c',
)
