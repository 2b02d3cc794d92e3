core_sources += files(
  'conversion.c',
  'convert_sample.c',
  'export.c',
  'export_header.c',
  'export_traces.c',
)
