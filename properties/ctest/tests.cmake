# Each test is a CTest test with a time limit. Its name starts with the target that builds it, less `ringside-`.
include(GoogleTest)

# The time limit ends a test that hangs. It is far above what any test needs, even with --long on a busy machine.
set(ringside_test_seconds 400 CACHE INTERNAL "")

add_custom_target(ringside-quick-tests)
add_custom_target(ringside-tests)
add_dependencies(ringside-tests ringside-quick-tests)

function(ringside_build_for_tests target)
  file(STRINGS ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/slow_suites.txt slow_suites REGEX "^[^#]")
  list(TRANSFORM slow_suites PREPEND ringside-)
  if(target IN_LIST slow_suites)
    add_dependencies(ringside-tests ${target})
  else()
    add_dependencies(ringside-quick-tests ${target})
  endif()
endfunction()

# ringside_add_test(NAME COMMAND...)
function(ringside_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${ringside_test_seconds})
endfunction()

function(ringside_add_googletests target)
  string(REGEX REPLACE "^ringside-" "" prefix ${target})
  gtest_discover_tests(${target} TEST_PREFIX ${prefix}/ NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       WORKING_DIRECTORY ${PROJECT_BINARY_DIR} PROPERTIES TIMEOUT ${ringside_test_seconds})
  ringside_build_for_tests(${target})
endfunction()

# For a program whose tests plant bugs. Tests that run side by side would otherwise save their schedules under one name.
function(ringside_keep_failures_apart target)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}-failures.cmake)
  file(CONFIGURE OUTPUT ${script} @ONLY CONTENT [[
    foreach(test IN LISTS @target@_TESTS)
      set_tests_properties(${test} PROPERTIES ENVIRONMENT RINGSIDE_FAILURES=planted-failures/${test})
    endforeach()]])
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${script})
endfunction()

# A test for each check that the program lists.
function(ringside_add_scenarios target)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}-scenarios.cmake)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/scenarios.cmake.in ${script} @ONLY)
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${script})
  ringside_build_for_tests(${target})
endfunction()
