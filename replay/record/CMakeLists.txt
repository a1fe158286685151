ringside_replay_part(record
  SOURCES child.cpp diagnosis.cpp drain.cpp record.cpp shared_region.cpp signal_relay.cpp switches.cpp
  USES interpose support symbols
  LIBRARIES ringside::engine ringside_sched)

ringside_preloaded_library(ringside-record
  preload/call_site.cpp preload/identity.cpp preload/lock_hooks.cpp preload/module.cpp preload/process.cpp
  preload/sleep_hooks.cpp preload/thread_hooks.cpp preload/thread_log.cpp)
target_compile_definitions(ringside_record PRIVATE RINGSIDE_PRELOAD_PATH="lib/ringside/$<TARGET_FILE_NAME:ringside-record>")
