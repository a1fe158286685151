# No library of its own, since each interposer compiles this with other flags.
add_library(ringside_interpose INTERFACE)
target_include_directories(ringside_interpose INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/..>)

# A library for LD_PRELOAD, in lib/ringside: ringside_preloaded_library(name SOURCE...).
# It must fit into any program, so it needs only the C library and no sanitizer's runtime.
function(ringside_preloaded_library name)
  add_library(${name} MODULE ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/module.cpp)
  target_link_libraries(${name} PRIVATE ringside_interpose)
  target_include_directories(${name} PRIVATE $<TARGET_PROPERTY:ringside::engine,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_options(${name} PRIVATE -O2 -fno-exceptions -fno-sanitize=all -U_GLIBCXX_ASSERTIONS -Wno-ignored-attributes)
  # initfirst: it finds the real functions before any constructor of the program runs.
  target_link_options(${name} PRIVATE -fno-sanitize=all -static-libgcc
                                      LINKER:--as-needed,--no-undefined,--exclude-libs=ALL,-z,initfirst)
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                                           LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ringside)
  ringside_set_warnings(${name})
endfunction()
