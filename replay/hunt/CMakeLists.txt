find_package(Threads REQUIRED)
ringside_replay_part(hunt
  SOURCES campaign.cpp gdb.cpp hunt.cpp naming.cpp planner.cpp rerun.cpp runner.cpp saved_run.cpp shrinker.cpp story.cpp
  USES interpose launch log support symbols
  LIBRARIES Threads::Threads
  SPEED COLD)

if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()

set(sources
  addresses.cpp census.cpp coverage.cpp debugger.cpp descriptors.cpp following.cpp notes.cpp parking.cpp processes.cpp processors.cpp
  scheduler.cpp server.cpp signals.cpp stall.cpp steering.cpp timers.cpp verdict.cpp waits.cpp watchdog.cpp
  hooks/chance_hooks.cpp hooks/heap_hooks.cpp hooks/lock_hooks.cpp hooks/poll_hooks.cpp
  hooks/process_hooks.cpp hooks/signal_hooks.cpp hooks/system_call_hooks.cpp hooks/thread_hooks.cpp hooks/time_hooks.cpp
  hooks/transfer_hooks.cpp hooks/tsan_hooks.cpp hooks/wait_hooks.cpp
  memory/arena.cpp memory/atomics.cpp memory/observer.cpp memory/races.cpp memory/shadow.cpp)
list(TRANSFORM sources PREPEND runtime/)
ringside_preloaded_library(ringside-hunt ${sources} ../interpose/c11_threads.cpp)
# A hook finds its caller by its own frame, which must be there and must outlast the calls that it makes.
target_compile_options(ringside-hunt PRIVATE -fno-omit-frame-pointer -fno-optimize-sibling-calls -mcx16 -U_FORTIFY_SOURCE)
# Bound at once, or each run would look the same functions up again.
target_link_options(ringside-hunt PRIVATE LINKER:-z,now)
# A run is ended by SIGKILL, so its counters would never be written.
ringside_leave_out_of_coverage(ringside-hunt)
ringside_lint_units_with(runtime/.clang-tidy ringside-hunt)

# Empty libraries with the names of ThreadSanitizer's. Once they are preloaded, the loader does not look for the real one.
set(hunt_libraries ringside-hunt)
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
foreach(name libtsan.so.0 libtsan.so.2 libclang_rt.tsan.so libclang_rt.tsan-x86_64.so)
  list(LENGTH hunt_libraries number)
  add_library(ringside-no-tsan-${number} MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
  target_compile_options(ringside-no-tsan-${number} PRIVATE -fno-sanitize=all)
  target_link_options(ringside-no-tsan-${number} PRIVATE -fno-sanitize=all -nostdlib
                      LINKER:-soname,${name},--as-needed,-z,noseparate-code,-z,norelro)
  set_target_properties(ringside-no-tsan-${number} PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF
                                                              LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ringside)
  ringside_leave_out_of_coverage(ringside-no-tsan-${number})
  list(APPEND hunt_libraries ringside-no-tsan-${number})
endforeach()
set(hunt_libraries ${hunt_libraries} CACHE INTERNAL "What `ringside hunt` preloads")
