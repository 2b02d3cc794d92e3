core_sources += files(
  'export.c',
  'left_out.c',
  'redacted_names.c',
)
