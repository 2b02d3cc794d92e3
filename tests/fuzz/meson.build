# Each NAME.c but fuzz.c is a target. Without -Dfuzz=true they are only compiled, which keeps them checked.
fuzz_targets = run_command('sh', '-c', 'cd "$0" && ls *.c | grep -vx fuzz.c', meson.current_source_dir(), check: true)
foreach source : fuzz_targets.stdout().split()
  name = import('fs').stem(source)
  sources = [name + '.c', 'fuzz.c']
  if get_option('fuzz')
    executable(
      'fuzz-' + name,
      sources,
      dependencies: perfdata_internal_dep,
      link_args: '-fsanitize=fuzzer',
    )
  else
    static_library('fuzz-' + name, sources, include_directories: core_include, dependencies: core_deps)
  endif
endforeach
