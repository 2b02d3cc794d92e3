core_sources += files(
  'census.c',
  'chains.c',
  'frames.c',
  'functions.c',
  'labels.c',
  'pairs.c',
  'readings.c',
  'scan.c',
  'shelf.c',
  'stack.c',
  'table.c',
  'tally.c',
)
