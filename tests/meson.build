# Each unit/NAME.c becomes unit-NAME, and may include any header of core/.
# Meson looks for them only when it configures; scripts/build makes it do so when one comes or goes.
unit_sources = run_command('sh', '-c', 'cd "$0" && ls unit/*.c', meson.current_source_dir(), check: true)

# These are linked against the shared library instead, so they see only what its users see.
public_tests = ['api', 'edit']

cmocka_dep = dependency('cmocka')
foreach source : unit_sources.stdout().split()
  name = import('fs').stem(source)
  library_dep = name in public_tests ? perfdata_dep : perfdata_internal_dep
  test(name, executable('unit-' + name, source, dependencies: [library_dep, cmocka_dep]))
endforeach

# For scripts/bench.
executable('bare-fs', 'programs/bare_fs.c', dependencies: fuse_dep)

# For export/encode.bats.
executable('reencode', 'programs/reencode.c', dependencies: perfdata_internal_dep)
