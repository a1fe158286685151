# Tests gain little from optimising, and build faster without it.
ringside_precompile(ringside_test_headers HEADERS gmock/gmock.h nlohmann/json.hpp rapidcheck.h OPTIONS -O0 LIBRARIES GTest::gmock)

add_library(ringside_models STATIC
  models/capture_model.cpp models/clock_model.cpp models/cycle_model.cpp models/lock_model.cpp models/prediction.cpp models/ring_model.cpp models/sched_model.cpp
  models/random_litmus.cpp models/rc11_axioms.cpp models/rc11_model.cpp models/script.cpp)
target_include_directories(ringside_models PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(ringside_models PRIVATE fmt::fmt)
ringside_set_warnings(ringside_models)
ringside_use_common_headers(ringside_models COLD)

set(generator_sources generators/generators.cpp generators/property.cpp generators/worlds.cpp)
add_library(ringside_generators STATIC EXCLUDE_FROM_ALL ${generator_sources})
add_library(ringside::generators ALIAS ringside_generators)
target_link_libraries(ringside_generators PUBLIC ringside_models ringside_check rapidcheck GTest::gtest)
ringside_set_warnings(ringside_generators)

include(ctest/tests.cmake)

# A GoogleTest program.
function(ringside_suite name)
  ringside_program(${name} ${ARGN} GTest::gmock GTest::gtest_main)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/properties)
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE RINGSIDE_BIN_DIR="${PROJECT_BINARY_DIR}/bin"
                                             RINGSIDE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  ringside_use_precompiled(${name} ringside_test_headers)
  ringside_add_googletests(${name})
endfunction()

ringside_program(ringside-as-in-docker SOURCES ctest/as_in_docker.cpp)
add_custom_target(ringside-fixtures DEPENDS ringside)
add_dependencies(ringside-quick-tests ringside-as-in-docker ringside-fixtures)
file(GLOB logs CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ../fixtures/*/*)
list(FILTER logs EXCLUDE REGEX "^fixtures/(fuzz|schedules)/")
foreach(log IN LISTS logs)
  ringside_add_test(${log} ringside replay ${PROJECT_SOURCE_DIR}/${log})
endforeach()

# With the generators in the same unit, RapidCheck's templates are instantiated once.
ringside_suite(ringside-properties
  SOURCES ${generator_sources} engine/capture_properties.cpp engine/model_properties.cpp replay/laws.cpp
  LIBRARIES ringside_models ringside_formats ringside_report rapidcheck)
ringside_suite(ringside-engine-tests
  SOURCES engine/clock_test.cpp engine/locks_test.cpp engine/ring_test.cpp engine/sched_test.cpp
          engine/spin_test.cpp
  LIBRARIES ringside::engine ringside_locks ringside_sched)
ringside_program(ringside-job-system SOURCES ${PROJECT_SOURCE_DIR}/docs/examples/job_system.cpp LIBRARIES ringside::engine)
ringside_suite(ringside-profiler-tests
  SOURCES engine/allocation_watch.cpp engine/process_life_test.cpp engine/profiler_disabled_test.cpp engine/profiler_test.cpp
  LIBRARIES ringside_analysis ringside_formats)
set_source_files_properties(engine/profiler_disabled_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
ringside_program(ringside-profiled-subject SOURCES engine/profiled_subject.cpp LIBRARIES ringside::engine)
add_dependencies(ringside-profiler-tests ringside-whole ringside-job-system ringside-profiled-subject)
ringside_suite(ringside-replay-tests
  SOURCES replay/answers_test.cpp replay/gate_test.cpp replay/binary_log_test.cpp replay/cycles_test.cpp replay/foreign_formats_test.cpp
          replay/invariants_test.cpp replay/replay_command_test.cpp replay/robustness_test.cpp
          replay/sched_text_test.cpp replay/shrink_test.cpp replay/text_log_test.cpp
  LIBRARIES ringside_check ringside_formats ringside_report)
add_dependencies(ringside-replay-tests ringside-whole)

# The recorder's subjects stand for users' programs, which have no sanitizer.
function(ringside_subject name source)
  ringside_program(${name} SOURCES ${source} LIBRARIES Threads::Threads)
  target_compile_options(${name} PRIVATE -g -fno-sanitize=all ${ARGN})
  target_link_options(${name} PRIVATE -fno-sanitize=all)
  ringside_leave_out_of_coverage(${name})
  add_dependencies(ringside-record-tests ${name})
endfunction()

ringside_suite(ringside-record-tests
  SOURCES replay/record_hang_test.cpp replay/record_server_test.cpp replay/record_test.cpp LIBRARIES ringside_check ringside_formats ringside_record)
add_dependencies(ringside-record-tests ringside-profiled-subject)
foreach(name blame fragile hang)
  ringside_subject(ringside-${name}-subject replay/${name}_subject.cpp -O2)
endforeach()
ringside_subject(ringside-subject replay/record_subject.cpp -O2)
ringside_subject(ringside-subject-unoptimised replay/record_subject.cpp -O0)
ringside_subject(ringside-subject-static replay/record_subject.cpp -O0)
target_link_options(ringside-subject-static PRIVATE -static)
ringside_subject(ringside-word-count ${PROJECT_SOURCE_DIR}/docs/examples/word_count.cpp)
foreach(name old_dlsym plugin_probe)
  add_library(ringside_${name} MODULE replay/record_${name}.cpp)
  target_compile_options(ringside_${name} PRIVATE -fno-sanitize=all)
  target_link_options(ringside_${name} PRIVATE -fno-sanitize=all)
  set_target_properties(ringside_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/subjects)
  ringside_set_warnings(ringside_${name})
  add_dependencies(ringside-record-tests ringside_${name})
endforeach()
ringside_program(ringside-memcached-load SOURCES replay/memcached_load.cpp LIBRARIES fmt::fmt Threads::Threads)
add_dependencies(ringside-record-tests ringside-whole ringside-memcached-load)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_subdirectory(hunt)
endif()

if(RINGSIDE_BUILD_EXPLORER)
  # A check in bin/: ringside_own_check(name SOURCES ... LIBRARIES ...).
  function(ringside_own_check name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
    ringside_add_check(${name} ${arg_SOURCES})
    # Only a check that names the linearizability library waits for it to be built.
    get_target_property(libraries ${name} LINK_LIBRARIES)
    list(FILTER libraries EXCLUDE REGEX linearize)
    set_target_properties(${name} PROPERTIES LINK_LIBRARIES "${libraries}")
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/properties)
    target_link_libraries(${name} PRIVATE ringside::engine ${arg_LIBRARIES})
    ringside_leave_out_of_coverage(${name})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    ringside_set_warnings(${name})
  endfunction()

  # No body runs this code, so it need not be instrumented.
  add_library(ringside_litmus_file STATIC scenarios/litmus_file.cpp)
  target_link_libraries(ringside_litmus_file PRIVATE ringside::explore ringside_models nlohmann_json::nlohmann_json GTest::gmock)
  target_compile_options(ringside_litmus_file PRIVATE -O0)
  ringside_set_warnings(ringside_litmus_file)
  ringside_use_precompiled(ringside_litmus_file ringside_test_headers)
  list(TRANSFORM ringside_explored_sources PREPEND ${PROJECT_SOURCE_DIR}/engine/ OUTPUT_VARIABLE engine_sources)
  ringside_own_check(ringside-explore
    SOURCES scenarios/blocking_checks.cpp scenarios/litmus.cpp scenarios/lock_free_checks.cpp
            scenarios/main.cpp scenarios/moodycamel_check.cpp scenarios/mutual_exclusion_checks.cpp
            scenarios/ring_checks.cpp scenarios/capture_checks.cpp scenarios/name_checks.cpp scenarios/scale_checks.cpp
            scenarios/spin_checks.cpp ${engine_sources}
    LIBRARIES ringside_litmus_file)
  target_include_directories(ringside-explore PRIVATE ${PROJECT_SOURCE_DIR}/engine/capture)
  ringside_add_scenarios(ringside-explore)

  find_package(TBB REQUIRED)
  add_library(ringside_uninstrumented STATIC explorer/uninstrumented.cpp)
  target_include_directories(ringside_uninstrumented PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  ringside_own_check(ringside-explorer-tests
    SOURCES explorer/calls_test.cpp explorer/failures_test.cpp explorer/library_test.cpp explorer/lifetimes_test.cpp
            explorer/loops_test.cpp explorer/memory_model_test.cpp explorer/options_test.cpp scenarios/litmus.cpp
    LIBRARIES ringside_models ringside_uninstrumented TBB::tbb GTest::gmock GTest::gtest_main)
  # Unoptimised, as a user's debug build is; the scenarios cover optimised code.
  target_compile_options(ringside-explorer-tests PRIVATE -O0)
  # A round of a loop counts as idle only if it leaves the stack and registers unchanged, which takes optimisation.
  set_source_files_properties(explorer/failed_rounds_test.cpp explorer/optimised_test.cpp explorer/scale_test.cpp scenarios/litmus.cpp
    PROPERTIES COMPILE_OPTIONS -O3 SKIP_UNITY_BUILD_INCLUSION ON)
  ringside_add_googletests(ringside-explorer-tests)
  ringside_keep_failures_apart(ringside-explorer-tests)

  add_library(ringside_thread_local_library SHARED explorer/thread_local_library.cpp)
  target_include_directories(ringside_thread_local_library PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  ringside_own_check(ringside-explorer-long-tests
    SOURCES explorer/address_reuse_test.cpp explorer/assembly_test.cpp explorer/failed_rounds_test.cpp
            explorer/globals_test.cpp explorer/optimised_test.cpp explorer/released_test.cpp explorer/scale_test.cpp
            explorer/snapshots_test.cpp explorer/timeouts_test.cpp explorer/unseen_calls_test.cpp
    LIBRARIES ringside_models ringside_uninstrumented ringside_thread_local_library GTest::gmock GTest::gtest_main)
  target_compile_options(ringside-explorer-long-tests PRIVATE -Og)
  target_compile_definitions(ringside-explorer-long-tests PRIVATE RINGSIDE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  ringside_add_googletests(ringside-explorer-long-tests)
  ringside_keep_failures_apart(ringside-explorer-long-tests)

  ringside_own_check(ringside-linearize-tests
    SOURCES linearize/engine_test.cpp linearize/laws_test.cpp linearize/options_test.cpp linearize/reach_test.cpp
    LIBRARIES ringside::linearize GTest::gmock GTest::gtest_main)
  target_compile_options(ringside-linearize-tests PRIVATE -O1)
  target_compile_definitions(ringside-linearize-tests PRIVATE RINGSIDE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  ringside_add_googletests(ringside-linearize-tests)
  ringside_keep_failures_apart(ringside-linearize-tests)

  ringside_suite(ringside-explorer-part-tests SOURCES explorer/parts_test.cpp linearize/order_search_test.cpp
    ../replay/linearize/order_search.cpp LIBRARIES ringside_explore)
  ringside_suite(ringside-explore-command-tests SOURCES explorer/explore_command_test.cpp LIBRARIES ringside_log)
  add_dependencies(ringside-explore-command-tests ringside ringside-explore ringside-explorer-tests)
endif()
