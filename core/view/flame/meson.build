core_sources += files(
  'base.c',
  'base_problems.c',
  'diff.c',
  'graph.c',
  'heading.c',
  'layout.c',
  'matching.c',
  'paths.c',
  'svg.c',
  'views.c',
)

# The style sheet and the script, as C strings. Meson reads them again when they change.
flame_assets = configuration_data()
foreach name, sources : {
  'PD_FLAME_STYLE': ['style.css'],
  'PD_FLAME_SCRIPT': ['boxes.js', 'search.js', 'page.js', 'draw.js', 'actions.js'],
}
  text = ''
  foreach source : sources
    text += import('fs').read('web' / source)
  endforeach
  text = text.replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')
  flame_assets.set(name, '"' + text + '"')
endforeach
configure_file(output: 'assets.h', configuration: flame_assets)
