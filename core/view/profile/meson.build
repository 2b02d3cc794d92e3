core_sources += files(
  'binaries.c',
  'flame.c',
  'flamegraph.c',
  'folded.c',
  'processes.c',
  'profile.c',
  'samples_tsv.c',
  'script.c',
  'timed.c',
  'top.c',
)

# What these views are made from.
core_sources += files(
  '../../stacks/android.c',
  '../../stacks/census.c',
  '../../stacks/chains.c',
  '../../stacks/frames.c',
  '../../stacks/functions.c',
  '../../stacks/labels.c',
  '../../stacks/pairs.c',
  '../../stacks/readings.c',
  '../../stacks/scan.c',
  '../../stacks/shelf.c',
  '../../stacks/stack.c',
  '../../stacks/table.c',
  '../../stacks/tally.c',
)

# The flame graph's style and script, as C strings. Meson reads them again when they change.
flamegraph_assets = configuration_data()
foreach kind : ['css', 'js']
  asset = import('fs').read('flamegraph.' + kind)
  asset = asset.replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')
  flamegraph_assets.set('PD_FLAMEGRAPH_' + kind.to_upper(), '"' + asset + '"')
endforeach
configure_file(output: 'flamegraph_assets.h', configuration: flamegraph_assets)
