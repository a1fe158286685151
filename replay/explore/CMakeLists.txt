find_package(Boost REQUIRED CONFIG COMPONENTS context)
ringside_replay_part(explore
  SOURCES audit.cpp check.cpp explore.cpp order_sites.cpp requested_replay.cpp run_checks.cpp schedule.cpp
          model/graph.cpp model/operation.cpp model/seq_cst.cpp
          report/failure_report.cpp
          run/execution.cpp run/fiber.cpp run/heap.cpp run/loop_prober.cpp run/loop_watch.cpp run/memory.cpp
          run/outcome.cpp run/shadow.cpp run/step_rules.cpp run/stuck_judge.cpp run/thread_exit.cpp
          run/thread_table.cpp run/tracer.cpp run/traps.cpp
          search/exhaustive.cpp search/random.cpp search/revisits.cpp search/shrink.cpp
  USES interpose log support symbols
  LIBRARIES Boost::context $<BUILD_INTERFACE:CLI11::CLI11>)
target_include_directories(ringside_explore PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

# Linked whole, since nothing in the check itself refers to a hook that only a shared library calls.
add_library(ringside_explore_hooks STATIC
  hooks/assertion_hooks.cpp hooks/heap_hooks.cpp hooks/lock_hooks.cpp hooks/system_hooks.cpp hooks/thread_hooks.cpp
  hooks/tsan_hooks.cpp)
target_link_libraries(ringside_explore_hooks PRIVATE ringside_explore)
ringside_set_warnings(ringside_explore_hooks)

# Optimised in every build type: unoptimised, a hook would call templates that the check has instrumented copies of.
foreach(name explore explore_hooks)
  add_library(ringside::${name} ALIAS ringside_${name})
  target_compile_options(ringside_${name} PRIVATE -O2 -mcx16 -U_FORTIFY_SOURCE)
endforeach()
