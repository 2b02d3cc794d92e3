core_sources += files(
  'binaries.c',
  'demangle.c',
  'elf_file.c',
  'elf_symbols.c',
  'embedded.c',
  'image.c',
  'kallsyms.c',
  'kernel.c',
  'kernel_prefetch.c',
  'listings.c',
  'module.c',
  'paths.c',
  'recorded.c',
  'reopen.c',
  'resolve.c',
  'search.c',
  'slices.c',
  'table.c',
  'user.c',
  'whole_file.c',
)
core_deps += [
  dependency('libelf'),
  dependency('libdw'),
  dependency('liblzma'),
  # libiberty is static only, and none of it may leave the shared library.
  declare_dependency(dependencies: cc.find_library('iberty'), link_args: '-Wl,--exclude-libs,libiberty.a'),
]
