core_deps += dependency('libtraceevent')

core_sources += files(
  'eventheader.c',
  'eventheader_metadata.c',
  'eventheader_value.c',
  'field.c',
  'field_values.c',
  'formats.c',
  'payload.c',
  'short_fields.c',
)
