perffs_sources = files(
  'arguments.c',
  'attributes.c',
  'caller.c',
  'draft.c',
  'files.c',
  'filesystem.c',
  'handles.c',
  'inodes.c',
  'last_save.c',
  'listing.c',
  'main.c',
  'message.c',
  'mount.c',
  'mount_point.c',
  'names.c',
  'permissions.c',
  'print.c',
  'saver.c',
  'scratch.c',
  'session.c',
  'target.c',
  'text.c',
  'versions.c',
  'write.c',
)

install_data(
  'completion.bash',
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
