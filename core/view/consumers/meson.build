core_sources += custom_target(
  'pprof-messages',
  input: 'pprof.proto',
  output: ['pprof.pb-c.c', 'pprof.pb-c.h'],
  command: [
    find_program('protoc-c'),
    '--proto_path', meson.current_source_dir(),
    '--c_out', meson.current_build_dir(),
    meson.current_source_dir() / 'pprof.proto',
  ],
)

core_sources += files(
  'firefox.c',
  'firefox_tracks.c',
  'lbr.c',
  'optimisers.c',
  'pprof.c',
  'pprof_tables.c',
  'resampling.c',
)
