# Parsing the standard library and fmt is a third of a cold build, so the presets do it once.
option(RINGSIDE_PRECOMPILE "Precompile the headers of the libraries that Ringside uses" OFF)

set(ringside_common_headers
  algorithm array atomic bit charconv chrono condition_variable cstring deque filesystem fstream functional iostream map
  memory mutex numeric optional ranges set span sstream string string_view thread unordered_map unordered_set variant
  vector fmt/format.h fmt/ranges.h CACHE INTERNAL "")

# ringside_precompile(NAME [HEADERS ...] [OPTIONS ...] [LIBRARIES ...]): precompiles the common headers and HEADERS.
function(ringside_precompile name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;OPTIONS;LIBRARIES")
  if(NOT RINGSIDE_PRECOMPILE)
    return()
  endif()
  set(headers ${ringside_common_headers} ${arg_HEADERS})
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_precompile_headers(${name} PRIVATE ${headers})
  target_compile_options(${name} PRIVATE ${arg_OPTIONS})
  target_link_libraries(${name} PRIVATE fmt::fmt ${arg_LIBRARIES})
  ringside_set_warnings(${name})
endfunction()

# The target must be compiled with the same options as the headers were.
function(ringside_use_precompiled target name)
  if(RINGSIDE_PRECOMPILE)
    target_precompile_headers(${target} REUSE_FROM ${name})
    target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:fmt::fmt>)
  endif()
endfunction()

# ringside_use_common_headers(TARGET [COLD | OPTIMISED]). COLD is for code that takes little of any command's time, which
# compiles a quarter faster at -O1. OPTIMISED is -O2 in every build type. From version 13 on, g++ refuses headers that
# were precompiled at another level.
function(ringside_use_common_headers target)
  set(name ringside_headers)
  if(ARGV1 STREQUAL COLD AND CMAKE_BUILD_TYPE STREQUAL Release)
    set(name ringside_cold_headers)
    set(options -O1)
  elseif(ARGV1 STREQUAL OPTIMISED AND NOT CMAKE_BUILD_TYPE STREQUAL Release)
    set(name ringside_optimised_headers)
    set(options -O2)
  endif()
  if(NOT TARGET ${name})
    ringside_precompile(${name} OPTIONS ${options})
  endif()
  target_compile_options(${target} PRIVATE ${options})
  ringside_use_precompiled(${target} ${name})
endfunction()
