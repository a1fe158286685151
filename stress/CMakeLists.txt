find_package(Threads REQUIRED)
include_directories(${CMAKE_CURRENT_SOURCE_DIR})

add_library(ringside_together STATIC harness/together.cpp)
target_link_libraries(ringside_together PRIVATE TBB::tbb)
ringside_set_warnings(ringside_together)

ringside_program(ringside-stress
  SOURCES harness/capture_stress.cpp harness/lock_stress.cpp harness/lock_workload.cpp harness/main.cpp
          harness/ring_stress.cpp
  LIBRARIES ringside_together ringside_formats ringside_models ringside_report ringside_shrink CLI11::CLI11)
ringside_use_common_headers(ringside-stress COLD)
ringside_program(ringside-planted-race SOURCES harness/planted_race.cpp LIBRARIES ringside_together)
if(RINGSIDE_SANITIZER STREQUAL thread)
  target_compile_options(ringside_together PRIVATE -fno-sanitize=thread)
  target_compile_definitions(ringside_together PRIVATE RINGSIDE_UNDER_TSAN)
  ringside_add_test(planted-race ringside-planted-race)
  set_tests_properties(planted-race PROPERTIES PASS_REGULAR_EXPRESSION "data race.*planted_race.cpp")
endif()

ringside_suite(ringside-stress-tests SOURCES harness/stress_command_test.cpp LIBRARIES ringside_log)
add_dependencies(ringside-stress-tests ringside ringside-stress)
ringside_build_for_tests(ringside-stress)
foreach(target ring locks captures)
  ringside_add_test(stress/${target} ringside-stress ${target} --seconds 1)
  # If other tests occupy the cores, the threads may never contend, and the stress run then fails.
  set_tests_properties(stress/${target} PROPERTIES RUN_SERIAL ON)
endforeach()

if(RINGSIDE_BUILD_EXPLORER)
  ringside_program(ringside-bench
    SOURCES bench/engine_bench.cpp bench/explorer_bench.cpp bench/hunt_bench.cpp bench/installed_bench.cpp
            bench/main.cpp bench/profiler_bench.cpp
            bench/program.cpp bench/recorder_bench.cpp bench/replay_bench.cpp bench/scoreboard.cpp bench/streaming_bench.cpp
    LIBRARIES ringside_formats ringside_report benchmark::benchmark TBB::tbb nlohmann_json::nlohmann_json)
  target_compile_definitions(ringside-bench PRIVATE RINGSIDE_BIN_DIR="${PROJECT_BINARY_DIR}/bin"
                                                    RINGSIDE_INSTALLED_PROJECT="${CMAKE_CURRENT_SOURCE_DIR}/bench/installed")
  # Built here too, for the warnings and the linter.
  ringside_program(ringside-scope-loop SOURCES bench/installed/scope_loop.cpp LIBRARIES ringside::engine)
  ringside_program(ringside-relacy-ring SOURCES bench/relacy_ring.cpp)
  # Relacy switches stacks with longjmp, which aborts under _FORTIFY_SOURCE.
  target_compile_options(ringside-relacy-ring PRIVATE -U_FORTIFY_SOURCE)
  ringside_program(ringside-lock-loop SOURCES bench/lock_loop.cpp LIBRARIES Threads::Threads)
  ringside_program(ringside-call-loop SOURCES bench/call_loop.cpp LIBRARIES Threads::Threads)
  ringside_program(ringside-thousand-tests SOURCES bench/thousand_tests.cpp LIBRARIES GTest::gtest_main Threads::Threads)
  add_dependencies(ringside-bench ringside-thousand-tests ringside-whole ringside-call-loop ringside-lock-loop ringside-memcached-load ringside-explore ringside-relacy-ring)
endif()

add_library(ringside_fuzz_targets STATIC fuzz/targets.cpp)
target_link_libraries(ringside_fuzz_targets PUBLIC ringside_formats ringside_hunt ringside_report)
ringside_set_warnings(ringside_fuzz_targets)
ringside_use_common_headers(ringside_fuzz_targets COLD)
ringside_program(ringside-fuzz-replay SOURCES fuzz/replay_main.cpp LIBRARIES ringside_fuzz_targets)
ringside_build_for_tests(ringside-fuzz-replay)
file(GLOB_RECURSE fuzz_faults CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/fixtures/fuzz/*.base64)
ringside_add_test(fuzz-replay/faults ringside-fuzz-replay ${fuzz_faults})
# Compiled everywhere, and linked only where there is a libFuzzer.
add_library(ringside_fuzz_main OBJECT fuzz/libfuzzer_main.cpp)
target_link_libraries(ringside_fuzz_main PUBLIC ringside_fuzz_targets)
ringside_set_warnings(ringside_fuzz_main)
if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  ringside_program(ringside-fuzz LIBRARIES ringside_fuzz_main -fsanitize=fuzzer)
endif()
