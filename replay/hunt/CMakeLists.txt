find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
ringside_replay_part(hunt
  SOURCES conclusion.cpp gdb.cpp hunt.cpp pass_rules.cpp rerun.cpp saved_run.cpp schedule_store.cpp subject.cpp
          search/budget.cpp search/campaign.cpp search/earlier_failure.cpp search/examination.cpp search/idle_breakpoints.cpp search/instruction_planner.cpp
          search/plain_run.cpp
          search/planner.cpp search/race_suppressions.cpp search/runner.cpp search/shrinker.cpp search/standard_input.cpp
          search/usual_start.cpp
          story/naming.cpp story/phrases.cpp story/signature.cpp story/story.cpp story/teller.cpp
          suites/causes.cpp suites/ctest.cpp suites/frameworks.cpp suites/junit.cpp suites/saved_test.cpp
          suites/suite_hunt.cpp suites/suite_report.cpp suites/test_hunt.cpp suites/test_order.cpp
  USES interpose launch log report support symbols
  LIBRARIES Threads::Threads
  SPEED COLD)
target_link_libraries(ringside_hunt PRIVATE nlohmann_json::nlohmann_json)

# The names of the system calls, from the kernel's own header.
find_file(RINGSIDE_SYSTEM_CALLS asm/unistd_64.h)
if(RINGSIDE_SYSTEM_CALLS)
  file(STRINGS ${RINGSIDE_SYSTEM_CALLS} calls REGEX "^#define __NR_")
  list(TRANSFORM calls REPLACE "^#define __NR_([a-z0-9_]+) ([0-9]+)" "{\\2, \"\\1\"},")
endif()
string(JOIN "\n" calls ${calls})
file(CONFIGURE OUTPUT system_call_names.inc CONTENT "${calls}\n")
target_include_directories(ringside_hunt PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()

add_subdirectory(runtime)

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
