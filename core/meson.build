core_sources = []
core_deps = [dependency('threads'), dependency('libzstd'), cc.find_library('m')]

subdir('base')
subdir('format')
subdir('model')
subdir('symbols')
subdir('symbols/debug')
subdir('unwind')
subdir('profile')
subdir('trace')
subdir('system')
subdir('profile/branches')
subdir('etm')
subdir('rewrite')
subdir('view')
subdir('api')

public_include = include_directories('include')
core_include = include_directories('.', 'include')

# The command and the tests link this; other programs get the shared library.
perfdata_static = static_library(
  'perfdata-internal',
  core_sources,
  include_directories: core_include,
  dependencies: core_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
perfdata_shared = shared_library(
  'perfdata',
  link_whole: perfdata_static,
  dependencies: core_deps,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'perfdata.map',
  link_depends: 'perfdata.map',
  version: meson.project_version(),
  install: true,
)

perfdata_dep = declare_dependency(link_with: perfdata_shared, include_directories: public_include)
perfdata_static_dep = declare_dependency(
  link_with: perfdata_static,
  include_directories: public_include,
)
perfdata_internal_dep = declare_dependency(
  link_with: perfdata_static,
  include_directories: core_include,
  dependencies: core_deps,
)

install_headers('include/perfdata.h')
import('pkgconfig').generate(
  libraries: ['-L${libdir}', '-lperfdata'],
  name: 'perfdata',
  description: 'Reads and rewrites perf.data captures',
)
