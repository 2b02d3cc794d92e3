core_deps += dependency('libtraceevent')

core_sources += files(
  'eventheader.c',
  'eventheader_metadata.c',
  'eventheader_value.c',
  'field.c',
  'field_values.c',
  'formats.c',
  'payload.c',
  'print/compiler.c',
  'print/expression.c',
  'print/parser.c',
  'print/print.c',
  'print/program.c',
  'print/text.c',
  'print/tokens.c',
  'short_fields.c',
)
