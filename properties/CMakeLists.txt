add_library(ringside_models STATIC
  models/clock_model.cpp models/lock_model.cpp models/prediction.cpp models/ring_model.cpp models/sched_model.cpp
  models/script.cpp)
target_include_directories(ringside_models PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(ringside_models PRIVATE fmt::fmt)
ringside_set_warnings(ringside_models)

add_library(ringside_generators STATIC generators/generators.cpp generators/property.cpp generators/worlds.cpp)
add_library(ringside::generators ALIAS ringside_generators)
target_link_libraries(ringside_generators PUBLIC ringside_models ringside_check rapidcheck GTest::gtest)
ringside_set_warnings(ringside_generators)

# A GoogleTest program. Tests gain little from optimising, and build twice as fast without it.
function(ringside_suite name)
  ringside_program(${name} ${ARGN} GTest::gmock GTest::gtest_main)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/properties)
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE RINGSIDE_BIN_DIR="${PROJECT_BINARY_DIR}/bin")
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(ringside-tests ${name})
endfunction()

add_custom_target(ringside-tests)
add_dependencies(ringside-tests ringside)
add_test(NAME fixtures COMMAND ringside replay ${PROJECT_SOURCE_DIR}/fixtures)

ringside_suite(ringside-properties
  SOURCES engine/model_properties.cpp replay/laws.cpp
  LIBRARIES ringside::generators ringside_import)
ringside_suite(ringside-engine-tests
  SOURCES engine/clock_test.cpp engine/locks_test.cpp engine/ring_test.cpp engine/sched_test.cpp
  LIBRARIES ringside::engine)
ringside_suite(ringside-replay-tests
  SOURCES replay/invariants_test.cpp replay/replay_command_test.cpp replay/sched_text_test.cpp replay/shrink_test.cpp
          replay/text_log_test.cpp
  LIBRARIES ringside_check ringside_import ringside_report)
