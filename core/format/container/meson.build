core_sources += files(
  'container.c',
  'index.c',
  'inflater.c',
  'metadata.c',
  'notes.c',
  'parts.c',
  'prescan.c',
  'reader.c',
  'sniff.c',
  'spill.c',
  'stream.c',
  'walker.c',
)
