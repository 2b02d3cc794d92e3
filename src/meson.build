perffs_sources = files(
  'arguments.c',
  'inodes.c',
  'main.c',
  'message.c',
  'mount.c',
  'operations.c',
  'print.c',
)
