core_sources += files(
  'export.c',
  'export_header.c',
)
