core_sources += files(
  'edits.c',
  'kernel_names.c',
  'lines.c',
  'read_buildids.c',
  'read_filenames.c',
  'report.c',
)
