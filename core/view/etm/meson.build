core_sources += files(
  'branches.c',
  'dump.c',
  'etm.c',
  'lists.c',
  'problems.c',
  'profile.c',
  'raw.c',
  'text.c',
)
