ringside_replay_part(record
  SOURCES child.cpp drain.cpp record.cpp shared_region.cpp signal_relay.cpp switches.cpp
  USES interpose launch support symbols
  LIBRARIES ringside::engine ringside_sched)

ringside_preloaded_library(ringside-record
  preload/call_site.cpp preload/identity.cpp preload/lock_hooks.cpp preload/locking_library.cpp preload/process.cpp
  preload/sleep_hooks.cpp preload/thread_hooks.cpp preload/thread_log.cpp)
