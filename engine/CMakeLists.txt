ringside_engine_part(base SOURCES growing_array.cpp process_life.cpp system_ids.cpp)
ringside_engine_part(ring USES base)
ringside_engine_part(clock SOURCES clock.cpp counter_choice.cpp pause_history.cpp spin_calibrator.cpp USES base)
ringside_engine_part(capture
  SOURCES backlog.cpp binary_writer.cpp capture.cpp capture_file.cpp capture_hub.cpp checksum.cpp collector.cpp
          exit_hold.cpp lock_identity.cpp name.cpp record_encoder.cpp recorder_link.cpp source.cpp switchboard.cpp
          thread_writers.cpp
  USES base clock ring)
# The explorer's scenarios link instrumented copies of these files, so they need a unity-build group of their own.
set(ringside_explored_sources
  capture/backlog.cpp capture/capture_hub.cpp capture/collector.cpp capture/lock_identity.cpp capture/name.cpp
  capture/recorder_link.cpp capture/switchboard.cpp capture/thread_writers.cpp clock/spin_calibrator.cpp CACHE INTERNAL "")
foreach(part capture clock)
  get_target_property(sources ringside_${part} SOURCES)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP plain)
  set_target_properties(ringside_${part} PROPERTIES UNITY_BUILD_MODE GROUP)
endforeach()
set_source_files_properties(${ringside_explored_sources} PROPERTIES UNITY_GROUP explored)
find_package(Threads REQUIRED)
target_link_libraries(ringside_base PUBLIC Threads::Threads)
# Debian links an older g++ against its own older libstdc++, which lacks functions that this compiler's code calls.
set(is_older_gcc $<AND:$<CXX_COMPILER_ID:GNU>,$<VERSION_LESS:$<CXX_COMPILER_VERSION>,${CMAKE_CXX_COMPILER_VERSION}>>)
target_link_libraries(ringside_base INTERFACE $<INSTALL_INTERFACE:$<${is_older_gcc}:-l:libstdc++.so.6>>)
# A plugin links its own copy of the engine. It uses the program's copy only if the program exports those symbols.
target_link_options(ringside_capture INTERFACE $<$<PLATFORM_ID:Linux>:LINKER:--export-dynamic-symbol=_Z*8ringside*>)

# The public library.
add_library(ringside_engine INTERFACE)
add_library(ringside::engine ALIAS ringside_engine)
target_link_libraries(ringside_engine INTERFACE ringside_base ringside_ring ringside_clock ringside_capture)

# The analyses. Users reach them through `ringside replay`, so their headers are not installed.
ringside_engine_part(locks SOURCES lock_queries.cpp lock_thread.cpp lock_timeline.cpp USES base)
ringside_engine_part(sched SOURCES fibers.cpp run_list.cpp schedule.cpp schedule_builder.cpp scopes.cpp switch_reason.cpp USES base)
if(NOT PROJECT_IS_TOP_LEVEL AND NOT RINGSIDE_INSTALL)
  set_target_properties(ringside_locks ringside_sched PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
