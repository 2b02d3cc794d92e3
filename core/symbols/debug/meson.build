core_sources += files(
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
core_deps += dependency('libdeflate')
