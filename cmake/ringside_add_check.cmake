# ringside_add_check(NAME SOURCE...): an executable whose code runs under the explorer.
#
# List every source that touches shared state. A library that is only linked is not instrumented, and its atomics are not
# seen. These sources come first in the link, so theirs is the copy that is kept of each inline function and template.
function(ringside_add_check name)
  if(COMMAND _ringside_load_explorer)
    _ringside_load_explorer()
  endif()
  if(NOT TARGET ringside::explore)
    message(FATAL_ERROR "ringside_add_check needs the explorer: x86-64 Linux, no sanitizer, and a Ringside that was installed with it")
  endif()
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
  target_compile_features(${name} PRIVATE cxx_std_20)
  # Compiled for ThreadSanitizer, but linked with the explorer in its place.
  target_compile_options(${name} PRIVATE -fsanitize=thread -g -mcx16 -fno-builtin -fno-lto -UNDEBUG -U_FORTIFY_SOURCE)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # Copies must be calls to be seen, and merged functions or branches would give a failure the wrong line.
    target_compile_options(${name} PRIVATE -Wno-tsan -mstringop-strategy=libcall -fno-ipa-icf -fno-crossjumping
                                           -fno-tree-tail-merge)
  else()
    target_compile_options(${name} PRIVATE "SHELL:-mllvm -tsan-instrument-read-before-write")
  endif()
  # -no-pie keeps globals at the same addresses in the run that replays a failure.
  target_link_options(${name} PRIVATE -no-pie
    LINKER:--wrap=memcpy,--wrap=memmove,--wrap=memset,--wrap=_ZNK7testing8internal12AssertHelperaSERKNS_7MessageE)
  # By property, so that the caller is free to use target_link_libraries with or without keywords.
  set_property(TARGET ${name} APPEND PROPERTY LINK_LIBRARIES "$<LINK_LIBRARY:WHOLE_ARCHIVE,ringside::explore_hooks>" ringside::explore)
endfunction()
