core_sources += files(
  'binaries.c',
  'by_tables.c',
  'calls.c',
  'flame.c',
  'flamegraph.c',
  'folded.c',
  'maps.c',
  'names.c',
  'processes.c',
  'profile.c',
  'samples_tsv.c',
  'script.c',
  'script_lines.c',
  'stack_problems.c',
  'top.c',
  'weight_table.c',
)

# The flame graph's style and script, as C strings. Meson reads them again when they change.
flamegraph_assets = configuration_data()
foreach kind : ['css', 'js']
  asset = import('fs').read('flamegraph.' + kind)
  asset = asset.replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')
  flamegraph_assets.set('PD_FLAMEGRAPH_' + kind.to_upper(), '"' + asset + '"')
endforeach
configure_file(output: 'flamegraph_assets.h', configuration: flamegraph_assets)
