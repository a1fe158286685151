find_package(Boost REQUIRED CONFIG COMPONENTS context)
ringside_replay_part(explore
  SOURCES audit.cpp order_sites.cpp remedy.cpp requested_replay.cpp run_checks.cpp schedule.cpp searcher.cpp
          interface/body.cpp interface/check.cpp interface/child.cpp interface/entry.cpp interface/quiet_search.cpp
          model/graph.cpp model/operation.cpp model/seq_cst.cpp
          report/failure_report.cpp report/history_rows.cpp report/search_meter.cpp
          run/call_sites.cpp run/execution.cpp run/outcome.cpp run/runtime.cpp run/snapshots.cpp
          run/step_rules.cpp run/tracer.cpp run/traps.cpp
          run/loops/dead_values.cpp run/loops/failed_rounds.cpp run/loops/liveness.cpp run/loops/loop_prober.cpp
          run/loops/loop_watch.cpp run/loops/speculation.cpp run/loops/stuck_judge.cpp run/loops/unwind_entry.cpp
          run/memory/accepted_races.cpp run/memory/heap.cpp run/memory/hidden_accesses.cpp run/memory/lifetimes.cpp
          run/memory/memory.cpp run/memory/outside_memory.cpp run/memory/shadow.cpp run/memory/wide_values.cpp
          run/threads/fiber.cpp run/threads/thread_exit.cpp run/threads/thread_table.cpp
          run/waits/predicate_waits.cpp
          search/estimate.cpp search/exhaustive.cpp search/interleavings.cpp search/jobs.cpp search/random.cpp
          search/rehearsal_plans.cpp search/rehearsals.cpp search/revisits.cpp search/scheduler.cpp search/shrink.cpp
          search/walk.cpp
  USES interpose log support symbols
  LIBRARIES Boost::context Zydis $<BUILD_INTERFACE:CLI11::CLI11>
  SPEED OPTIMISED)
# Most checks do not link this, and its parser of options is slow to optimise.
set_source_files_properties(run_checks.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -O0)
target_include_directories(ringside_explore PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

# Linked whole, since nothing in the check itself refers to a hook that only a shared library calls.
# hook.cpp must be first and imports.cpp last: their labels mark where the hooks begin and end.
add_library(ringside_explore_hooks STATIC
  hooks/hook.cpp
  hooks/access_hooks.cpp hooks/annotation_hooks.cpp hooks/assembly_hooks.cpp hooks/assertion_hooks.cpp hooks/atomic_hooks.cpp
  hooks/atomic_wait_hooks.cpp hooks/block_reuse.cpp hooks/detour.cpp hooks/exception_hooks.cpp hooks/futex.cpp
  hooks/formatted_output.cpp hooks/future_hooks.cpp hooks/heap_hooks.cpp
  hooks/import_rules.cpp hooks/lock_hooks.cpp hooks/mapping.cpp hooks/observers.cpp
  hooks/once_hooks.cpp hooks/plain_access.cpp hooks/system_hooks.cpp hooks/test_frameworks.cpp hooks/thread_hooks.cpp hooks/time_hooks.cpp
  ../interpose/c11_threads.cpp
  hooks/imports.cpp)
target_compile_options(ringside_explore_hooks PRIVATE -mcx16 -fno-function-sections -fno-lto)
target_link_libraries(ringside_explore_hooks PRIVATE ringside_explore)
ringside_set_warnings(ringside_explore_hooks)
# Unoptimised, a hook would call templates that the check has instrumented copies of.
target_compile_options(ringside_explore_hooks PRIVATE -O2)

foreach(name explore explore_hooks)
  add_library(ringside::${name} ALIAS ringside_${name})
  target_compile_options(ringside_${name} PRIVATE -U_FORTIFY_SOURCE)
endforeach()
