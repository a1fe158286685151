ringside_replay_part(record
  SOURCES child.cpp chunk_window.cpp drain.cpp drain_sleeps.cpp dropped_chunks.cpp namer.cpp outside_wakers.cpp
          record.cpp shared_region.cpp signal_relay.cpp site_book.cpp switches.cpp thread_lives.cpp
  USES interpose launch log support symbols
  LIBRARIES ringside::engine ringside_sched)

ringside_preloaded_library(ringside-record
  preload/call_site.cpp preload/guard_hooks.cpp preload/identity.cpp preload/lock_hooks.cpp preload/process.cpp
  preload/sleep_hooks.cpp preload/system_hooks.cpp preload/thread_hooks.cpp preload/thread_log.cpp preload/trace_hooks.cpp
  preload/unwind.cpp
  ../interpose/c11_threads.cpp)
# Lazy binding takes kilobytes of the caller's stack, which may be a small fiber stack, so bind at load time.
target_link_options(ringside-record PRIVATE LINKER:-z,now,--wrap=_Unwind_Find_FDE)
ringside_lint_units_with(preload/.clang-tidy ringside-record)
