core_sources += files(
  'batch.c',
  'clock.c',
  'inventory.c',
  'losses.c',
  'order.c',
  'region_index.c',
  'task_changes.c',
  'tasks.c',
)
