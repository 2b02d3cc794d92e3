core_sources += files(
  'addresses.c',
  'archive.c',
  'conversion.c',
  'convert_coverage.c',
  'convert_sample.c',
  'convert_sideband.c',
  'export.c',
  'export_features.c',
  'export_header.c',
  'export_traces.c',
  'recount.c',
  'redaction.c',
  'redaction_names.c',
  'references.c',
  'slice.c',
  'slice_marks.c',
)
core_deps += dependency('libmd')
