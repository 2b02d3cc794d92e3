# Without -Dfuzz=true the targets are only compiled, which keeps them checked.
foreach name : ['rewrite', 'text', 'views']
  sources = [name + '.c', 'fuzz.c']
  if get_option('fuzz')
    executable(
      'fuzz-' + name,
      sources,
      dependencies: perfdata_static_dep,
      link_args: '-fsanitize=fuzzer',
    )
  else
    static_library('fuzz-' + name, sources, include_directories: public_include)
  endif
endforeach
