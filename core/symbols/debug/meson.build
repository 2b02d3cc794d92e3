core_sources += files(
  'debuginfod.c',
  'decompressor.c',
  'file.c',
  'function_name.c',
  'line_program.c',
  'lines.c',
  'linked.c',
  'ranges.c',
  'reader.c',
  'relocate.c',
  'scopes.c',
  'section.c',
  'sections.c',
  'source.c',
  'units.c',
)
core_deps += [
  dependency('libisal'),
  # Only its header: the library is loaded when it is asked for.
  dependency('libdebuginfod').partial_dependency(compile_args: true),
  dependency('dl'),
]
