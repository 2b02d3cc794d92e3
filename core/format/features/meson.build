core_deps += dependency('libprotobuf-c')

core_sources += custom_target(
  'simpleperf-messages',
  input: 'simpleperf.proto',
  output: ['simpleperf.pb-c.c', 'simpleperf.pb-c.h'],
  command: [
    find_program('protoc-c'),
    '--proto_path', meson.current_source_dir(),
    '--c_out', meson.current_build_dir(),
    meson.current_source_dir() / 'simpleperf.proto',
  ],
)

core_sources += files(
  'bpf.c',
  'feature.c',
  'init_map.c',
  'kinds.c',
  'machine.c',
  'outline.c',
  'protobuf.c',
  'recording.c',
  'simpleperf.c',
  'simpleperf_files.c',
  'tracing_data.c',
)
