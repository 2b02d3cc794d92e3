core_sources += files(
  'batch.c',
  'clock.c',
  'event_order.c',
  'inventory.c',
  'losses.c',
  'moved_text.c',
  'order.c',
  'range_index.c',
  'region_index.c',
  'task_changes.c',
  'task_records.c',
  'tasks.c',
)
