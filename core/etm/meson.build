core_sources += files(
  'aux.c',
  'code.c',
  'decoder.c',
  'decoder_pool.c',
  'element.c',
  'fallback.c',
  'flow.c',
  'frames.c',
  'input.c',
  'instruction.c',
  'opencsd.c',
  'opencsd_library.c',
  'packet.c',
  'piece_store.c',
  'pieces.c',
  'profile.c',
  'replay.c',
  'speculation.c',
  'stretches.c',
  'trace.c',
  'unit.c',
)

cc.has_header('opencsd/c_api/opencsd_c_api.h', required: true)
core_deps += [dependency('dl')]
