core_sources += files(
  'output.c',
  'record_edit.c',
  'repack.c',
  'rewrite.c',
  'simpleperf.c',
  'splicer.c',
)

subdir('edits')
subdir('export')
subdir('save')
