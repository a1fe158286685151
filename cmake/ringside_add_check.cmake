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
  set(options -fsanitize=thread -g -mcx16 -fno-builtin -fno-lto -UNDEBUG -U_FORTIFY_SOURCE)
  # Frame pointers bound each function's locals. A fill shows a local that was never written. pthread_exit unwinds C too.
  list(APPEND options -fno-omit-frame-pointer -ftrivial-auto-var-init=pattern -fexceptions)
  # The prelude adds calls to inline assembly, which would overwrite the red zone, and to atomic coverage counters.
  list(APPEND options "SHELL:-include ringside/check_prelude.h" -mno-red-zone -fprofile-update=single)
  # Every call of a library goes through the GOT, where the explorer watches it.
  list(APPEND options -fno-plt -Wa,-mrelax-relocations=no)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # Copies must be calls to be seen. Merged functions or branches would give a failure the wrong line, and the cold part
    # of a function would pass for a library.
    list(APPEND options -Wno-tsan -mstringop-strategy=libcall -fno-ipa-icf -fno-crossjumping -fno-tree-tail-merge
                        -fno-reorder-blocks-and-partition)
  else()
    # Otherwise clang leaves out a read before a write, some fields of a local, and the accesses of a wide vector.
    list(APPEND options "SHELL:-mllvm -tsan-instrument-read-before-write"
                        "SHELL:-mllvm -capture-tracking-max-uses-to-explore=0" -fno-vectorize -fno-slp-vectorize)
  endif()
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${options}>")
  # -no-pie keeps globals at the same addresses in the run that replays a failure.
  # Without --no-relax, a static library's function whose address is loaded before the call is reached past the GOT.
  target_link_options(${name} PRIVATE -no-pie LINKER:--no-relax,-z,relro,-z,now
    LINKER:--wrap=memcpy,--wrap=memmove,--wrap=memset,--wrap=_ZNK7testing8internal12AssertHelperaSERKNS_7MessageE)
  # By property, so that the caller is free to use target_link_libraries with or without keywords.
  set_property(TARGET ${name} APPEND PROPERTY LINK_LIBRARIES "$<LINK_LIBRARY:WHOLE_ARCHIVE,ringside::explore_hooks>"
    $<TARGET_NAME_IF_EXISTS:ringside::linearize> ringside::explore)
endfunction()
