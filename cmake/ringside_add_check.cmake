# Sets the flags of a check in the caller's scope: `options` for any compiler, `GNU_options` or `Clang_options` too, and
# `link_options`. The sources are compiled for ThreadSanitizer, but linked with the explorer in its place.
function(_ringside_check_flags)
  set(options -g -mcx16 -fno-builtin -fno-lto -UNDEBUG -U_FORTIFY_SOURCE)
  # Frame pointers tell the explorer where each function's locals are. The fill pattern reveals uninitialised locals.
  # -fexceptions lets pthread_exit unwind through C code too.
  list(APPEND options -fno-omit-frame-pointer -ftrivial-auto-var-init=pattern -fexceptions)
  # The calls that are added to inline assembly would overwrite the red zone. Coverage counters must not be atomic, or
  # the explorer would treat each increment as an event.
  list(APPEND options -includeringside/check_prelude.h -mno-red-zone -fprofile-update=single)
  # Every call of a library goes through the GOT, where the explorer watches it.
  list(APPEND options -fno-plt -Wa,-mrelax-relocations=no)
  # The explorer sees a block copy only if it is a call to memcpy. Merged functions or branches would give a failure the
  # wrong line, and a function's split-off cold part would be mistaken for uninstrumented library code.
  set(GNU_options -fsanitize=thread --param=tsan-distinguish-volatile=1 -Wno-tsan -mstringop-strategy=libcall -fno-ipa-icf
                  -fno-crossjumping -fno-tree-tail-merge -fno-reorder-blocks-and-partition)
  # Otherwise clang does not instrument a read that precedes a write, some fields of a local, or wide vector accesses.
  set(Clang_options -fsanitize=thread -fno-integrated-as -mllvm=-tsan-distinguish-volatile
                    -mllvm=-tsan-instrument-read-before-write -mllvm=-capture-tracking-max-uses-to-explore=0
                    -fno-tree-vectorize -fno-tree-slp-vectorize)
  # -no-pie keeps globals at the same addresses in the run that replays a failure.
  # Without --no-relax, the linker turns a load of a static library's function from the GOT into a direct address, and
  # the explorer misses the call.
  set(link_options -no-pie -Wl,--no-relax,-z,relro,-z,now
    -Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset,--wrap=_ZNK7testing8internal12AssertHelperaSERKNS_7MessageE)
  foreach(name options GNU_options Clang_options link_options)
    set(${name} ${${name}} PARENT_SCOPE)
  endforeach()
endfunction()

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
  _ringside_check_flags()
  list(APPEND options ${${CMAKE_CXX_COMPILER_ID}_options} -B${CMAKE_CURRENT_FUNCTION_LIST_DIR}/assembler/)
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${options}>")
  # Unoptimised code keeps dead values on the stack, so the iterations of a spin loop would not look identical. The
  # default is therefore -Og, which any -O option of the user's overrides.
  string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
  if(NOT " ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}" MATCHES " -O")
    target_compile_options(${name} BEFORE PRIVATE $<$<NOT:$<CONFIG:Release,RelWithDebInfo,MinSizeRel>>:-Og>)
  endif()
  target_link_options(${name} PRIVATE ${link_options})
  # By property, so that the caller is free to use target_link_libraries with or without keywords.
  set_property(TARGET ${name} APPEND PROPERTY LINK_LIBRARIES "$<LINK_LIBRARY:WHOLE_ARCHIVE,ringside::explore_hooks>"
    $<TARGET_NAME_IF_EXISTS:ringside::linearize> ringside::explore)
endfunction()
