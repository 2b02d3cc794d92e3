core_sources += files(
  'analysis.c',
  'problem.c',
)

subdir('container')
subdir('records')
subdir('features')
