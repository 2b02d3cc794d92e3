custom_target(
  input: 'perffs.5.scd',
  output: 'perffs.5',
  command: find_program('scdoc', native: true),
  feed: true,
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man5',
)

executable('example', 'example.c', dependencies: perfdata_dep)
executable('example-writer', 'example_writer.c', dependencies: perfdata_dep)
executable('example-stacks', 'example_stacks.c', dependencies: perfdata_dep)
