# Not a compiled library, since each interposer compiles these files with different flags.
add_library(ringside_interpose INTERFACE)
target_include_directories(ringside_interpose INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/..>)

# Code for LD_PRELOAD must load into any program, so it may depend only on the C library, and on no sanitizer runtime.
function(ringside_compile_for_preloading target)
  target_link_libraries(${target} PRIVATE ringside_interpose)
  target_include_directories(${target} PRIVATE $<TARGET_PROPERTY:ringside::engine,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_options(${target} PRIVATE -O2 -fno-exceptions -fno-sanitize=all -U_GLIBCXX_ASSERTIONS -Wno-ignored-attributes)
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON POSITION_INDEPENDENT_CODE ON)
  ringside_set_warnings(${target})
endfunction()

# A library for LD_PRELOAD, in lib/ringside: ringside_preloaded_library(name SOURCE...).
function(ringside_preloaded_library name)
  add_library(${name} MODULE ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/module.cpp)
  ringside_compile_for_preloading(${name})
  # initfirst lets the library look up the real functions before any of the program's constructors run.
  target_link_options(${name} PRIVATE -fno-sanitize=all -static-libgcc
                                      LINKER:--as-needed,--no-undefined,--exclude-libs=ALL,-z,initfirst)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ringside)
endfunction()
