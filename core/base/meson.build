core_sources += files(
  'arena.c',
  'error.c',
  'escape.c',
  'gate.c',
  'hex_words.c',
  'map.c',
  'number.c',
  'out.c',
  'pool.c',
  'sink.c',
  'source.c',
  'vector.c',
)
