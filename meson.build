project(
  'perffs',
  'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>= 0.63',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=release'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DPD_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wvla',
    # Tables leave out what is zero, and callbacks take what they do not need.
    '-Wno-missing-field-initializers',
    '-Wno-unused-parameter',
    # Names and messages are cut to fit on purpose.
    '-Wno-format-truncation',
  ),
  language: 'c',
)
if get_option('b_sanitize').contains('address')
  add_project_arguments('-DPD_CHECKS_LEAKS', language: 'c')
endif

subdir('core')
subdir('src')

fuse_dep = declare_dependency(
  compile_args: '-DFUSE_USE_VERSION=312',
  dependencies: [dependency('fuse3', version: '>= 3.12'), dependency('threads')],
)

perffs = executable(
  'perffs',
  perffs_sources,
  include_directories: 'src',
  dependencies: [perfdata_static_dep, fuse_dep],
  install: true,
)

subdir('docs')
if get_option('tests')
  subdir('tests')
  subdir('tests/fuzz')
endif
