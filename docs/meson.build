scdoc = find_program('scdoc', native: true)
foreach section : ['1', '5']
  custom_target(
    input: 'perffs.@0@.scd'.format(section),
    output: 'perffs.' + section,
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + section,
  )
endforeach

executable('example', 'example.c', dependencies: perfdata_dep)
executable('example-writer', 'example_writer.c', dependencies: perfdata_dep)
executable('example-stacks', 'example_stacks.c', dependencies: perfdata_dep)
