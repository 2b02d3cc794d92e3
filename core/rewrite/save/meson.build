core_sources += files(
  'disk.c',
  'folder.c',
  'save.c',
  'staging.c',
  'verify.c',
  'write.c',
)
