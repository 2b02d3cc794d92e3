core_sources += files(
  'arch.c',
  'arm_code.c',
  'arm_decode.c',
  'cfi.c',
  'code.c',
  'dump.c',
  'exidx.c',
  'expression.c',
  'frame.c',
  'no_table.c',
  'tables.c',
)
