core_sources += files(
  'attrs.c',
  'content.c',
  'event_names.c',
  'events.c',
  'features.c',
  'file.c',
  'growth.c',
  'name_lists.c',
  'overview.c',
  'problems.c',
  'record_line.c',
  'records.c',
  'root.c',
  'timeline.c',
  'tracepoints.c',
  'tree.c',
  'where.c',
)

subdir('etm')
subdir('profile')

subdir('consumers')
subdir('export')
subdir('flame')
subdir('system')
