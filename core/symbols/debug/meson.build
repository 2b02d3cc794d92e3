core_sources += files(
  'debuginfod.c',
  'file.c',
  'function_name.c',
  'lines.c',
  'linked.c',
  'ranges.c',
  'relocate.c',
  'scopes.c',
  'sections.c',
  'source.c',
)
core_deps += [
  dependency('libdeflate'),
  # Only its header: the library is loaded when it is asked for.
  dependency('libdebuginfod').partial_dependency(compile_args: true),
  dependency('dl'),
]
