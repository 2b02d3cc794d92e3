perffs_sources = files(
  'cli/arguments.c',
  'cli/main.c',
  'cli/message.c',
  'cli/paths.c',
  'cli/print.c',
  'cli/target.c',
  'cli/write.c',
  'fuse/attributes.c',
  'fuse/caller.c',
  'fuse/files.c',
  'fuse/filesystem.c',
  'fuse/follower.c',
  'fuse/handles.c',
  'fuse/inodes.c',
  'fuse/listing.c',
  'fuse/mount.c',
  'fuse/mount_point.c',
  'fuse/names.c',
  'fuse/permissions.c',
  'fuse/pump.c',
  'fuse/session.c',
  'fuse/versions.c',
  'save/draft.c',
  'save/last_save.c',
  'save/saver.c',
  'save/scratch.c',
  'save/text.c',
)

install_data(
  'cli/completion.bash',
  rename: 'perffs',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions',
)

scdoc = find_program('scdoc', native: true)
foreach section : ['1']
  custom_target(
    input: '..' / 'docs' / 'perffs.@0@.scd'.format(section),
    output: 'perffs.' + section,
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + section,
  )
endforeach
