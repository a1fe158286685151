# ringside_runtime_layer(NAME SOURCE...): a folder that may use only those before it, `protocol` and `interpose`.
function(ringside_runtime_layer name)
  file(GLOB files ${name}/*.cpp ${name}/*.hpp)
  foreach(file IN LISTS files)
    file(STRINGS ${file} includes REGEX "^#include \"")
    list(FILTER includes EXCLUDE REGEX "\"(interpose|hunt/protocol|hunt/runtime/(${layers_below}${name}))/")
    if(includes)
      message(SEND_ERROR "${file} may not have ${includes}")
    endif()
  endforeach()
  set(layers_below "${layers_below}${name}|" PARENT_SCOPE)
  set(target ringside_hunt_${name})
  list(TRANSFORM ARGN PREPEND ${name}/)
  add_library(${target} OBJECT ${ARGN})
  ringside_compile_for_preloading(${target})
  # A hook finds its caller by its own frame, which must be there and must outlast the calls that it makes.
  target_compile_options(${target} PRIVATE -fno-omit-frame-pointer -fno-optimize-sibling-calls -fno-rtti -mcx16 -U_FORTIFY_SOURCE)
  # A run is ended by SIGKILL, so its counters would never be written.
  ringside_leave_out_of_coverage(${target})
  ringside_lint_units_with(.clang-tidy ${target})
  set(layers ${layers} ${target} PARENT_SCOPE)
endfunction()

ringside_runtime_layer(strategy coverage.cpp fair_search.cpp following.cpp holds.cpp)
ringside_runtime_layer(scheduler fast_forward.cpp scheduler.cpp waits.cpp)
ringside_runtime_layer(memory arena.cpp atomics.cpp contexts.cpp observer.cpp races.cpp shadow.cpp sharing.cpp)
ringside_runtime_layer(code instruction.cpp modules.cpp patches.cpp)
ringside_runtime_layer(linux
  addresses.cpp baton.cpp breakpoints.cpp call.cpp children.cpp clocks.cpp debugger.cpp descriptors.cpp faults.cpp file_times.cpp files.cpp
  first_format.cpp freed_blocks.cpp futexes.cpp host.cpp lock_cycles.cpp mappings.cpp notes.cpp outside.cpp polls.cpp processes.cpp processors.cpp programs.cpp queues.cpp
  randomness.cpp signal_calls.cpp signals.cpp suppressions.cpp survey.cpp table.cpp tasks.cpp timers.cpp transfers.cpp verdict.cpp)
ringside_runtime_layer(entry
  annotation_hooks.cpp heap_hooks.cpp library_hooks.cpp lock_hooks.cpp machine_hooks.cpp process_hooks.cpp server.cpp short_cuts.cpp stall.cpp start.cpp
  static_state_hooks.cpp thread_hooks.cpp traps.cpp tsan_hooks.cpp wait_hooks.cpp watchdog.cpp)

ringside_preloaded_library(ringside-hunt ../../interpose/c11_threads.cpp ../../interpose/cloning.cpp ../../interpose/vdso.cpp)
target_link_libraries(ringside-hunt PRIVATE ${layers} Zydis)
# Bound at once, or each run would look the same functions up again. Its own calls go to its own hooks.
target_link_options(ringside-hunt PRIVATE LINKER:-z,now,-Bsymbolic-functions,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/entry/sanitizer_names.map)
ringside_leave_out_of_coverage(ringside-hunt)
