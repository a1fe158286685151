# How the project's own targets are made.

include(${CMAKE_CURRENT_LIST_DIR}/precompiled_headers.cmake)

function(ringside_set_warnings target)
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                                             -Wno-missing-field-initializers)
    # clang 19 objects to the inside of libstdc++ 12's stable_sort.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
  endif()
endfunction()

# One folder of the engine: ringside_engine_part(ring [SOURCES ...] [USES base ...]).
# Its headers are in its own include/, so a part cannot see one that it does not use.
function(ringside_engine_part name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  set(target ringside_${name})
  set(scope INTERFACE)
  if(arg_SOURCES)
    set(scope PUBLIC)
    list(TRANSFORM arg_SOURCES PREPEND ${name}/)
    add_library(${target} STATIC ${arg_SOURCES})
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    # Without this, position-independent code may not inline a function into its neighbour.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
    ringside_set_warnings(${target})
  else()
    add_library(${target} INTERFACE)
  endif()
  list(TRANSFORM arg_USES PREPEND ringside_)
  target_link_libraries(${target} ${scope} ${arg_USES})
  target_compile_features(${target} ${scope} cxx_std_20)
  target_include_directories(${target} ${scope} $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/${name}/include>)
endfunction()

# The current folder of replay/: ringside_replay_part(check SOURCES ... [USES log ...] [LIBRARIES ...] [SPEED COLD|OPTIMISED]).
# These share an include root, so the direction is enforced here: a folder includes only what it names in USES.
function(ringside_replay_part name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" SPEED "SOURCES;USES;LIBRARIES")
  file(GLOB_RECURSE files *.cpp *.hpp)
  foreach(file IN LISTS files)
    file(STRINGS ${file} includes REGEX "^#include \"[a-z]+/")
    foreach(include IN LISTS includes)
      string(REGEX REPLACE "^#include \"([a-z]+)/.*" "\\1" folder "${include}")
      if(NOT folder STREQUAL name AND NOT folder IN_LIST arg_USES)
        message(SEND_ERROR "${file} includes from ${folder}/, which ${name}/ may not use")
      elseif(NOT name STREQUAL "explore" AND folder STREQUAL "explore" AND NOT include MATCHES "explore/(interface|model)/")
        message(SEND_ERROR "${file} includes a header of the explorer that is not in its interface/ or model/")
      endif()
    endforeach()
  endforeach()
  list(TRANSFORM arg_USES PREPEND ringside_)
  add_library(ringside_${name} STATIC ${arg_SOURCES})
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH include_root)
  target_include_directories(ringside_${name} PUBLIC $<BUILD_INTERFACE:${include_root}>)
  target_link_libraries(ringside_${name} PUBLIC ${arg_USES} ${arg_LIBRARIES})
  ringside_set_warnings(ringside_${name})
  ringside_use_common_headers(ringside_${name} ${arg_SPEED})
endfunction()

# A program in bin/: ringside_program(name SOURCES ... LIBRARIES ...).
function(ringside_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  target_compile_definitions(${name} PRIVATE RINGSIDE_VERSION="${PROJECT_VERSION}")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  ringside_set_warnings(${name})
endfunction()

# clang-tidy looks for .clang-tidy in the folders above a source file, and a unity file is in the build folder.
function(ringside_lint_units_with settings target)
  configure_file(${settings} CMakeFiles/${target}.dir/.clang-tidy COPYONLY)
endfunction()

# For code that is explored or hunted, whose threads would share the counters, and for code that is no part of Ringside.
function(ringside_leave_out_of_coverage target)
  if(CMAKE_CXX_FLAGS MATCHES -fprofile-arcs)
    target_compile_options(${target} PRIVATE -fno-profile-arcs -fno-test-coverage)
  endif()
endfunction()
