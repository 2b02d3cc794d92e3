core_sources += files(
  'aux.c',
  'code.c',
  'decoder.c',
  'element.c',
  'fallback.c',
  'flow.c',
  'frames.c',
  'input.c',
  'instruction.c',
  'opencsd.c',
  'packet.c',
  'pieces.c',
  'profile.c',
  'replay.c',
  'shelf.c',
  'speculation.c',
  'stable.c',
  'stretches.c',
  'trace.c',
  'unit.c',
)

# OpenCSD's pkg-config file leaves out the library with the C API.
core_deps += [cc.find_library('opencsd_c_api', has_headers: 'opencsd/c_api/opencsd_c_api.h')]
