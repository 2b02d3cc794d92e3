# Each NAME is unit/NAME.c, and becomes unit-NAME. scripts/test runs these and the bats files.

# Linked against the shared library, so they see only what a user of it sees.
public_tests = ['api']
# These may include any header of core/.
internal_tests = []

cmocka_dep = dependency('cmocka')
foreach name : public_tests + internal_tests
  library_dep = name in public_tests ? perfdata_dep : perfdata_internal_dep
  test(name, executable('unit-' + name, 'unit' / name + '.c', dependencies: [library_dep, cmocka_dep]))
endforeach
