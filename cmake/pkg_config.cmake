# ringside-check.pc, which builds a check without CMake.
#
# One set of flags must serve g++ and clang. It holds clang's flags and a specs file. clang ignores that file, and it
# makes g++ replace clang's flags with its own. -fsanitize=thread bypasses the compiler driver, which would otherwise
# link ThreadSanitizer's runtime when one command both compiles and links.
block()
  _ringside_check_flags()
  list(TRANSFORM Clang_options REPLACE "^-fsanitize" "-Xclang=-fsanitize")
  list(JOIN GNU_options " " GNU_options)
  file(CONFIGURE OUTPUT check.specs @ONLY CONTENT [[
*self_spec:
+ %<Xclang=* %<fno-integrated-as %<mllvm=*

*cc1:
+ @GNU_options@

]])
  list(APPEND options -Og ${Clang_options} -Wno-unused-command-line-argument)
  list(JOIN options " " options)
  list(JOIN link_options " " link_options)
  set(parts explore interpose symbols log locks sched support ${engine_parts})
  if(TARGET ringside_linearize)
    list(PREPEND parts linearize)
    set(rapidcheck -lrapidcheck)
  endif()
  foreach(part IN LISTS parts)
    get_target_property(type ringside_${part} TYPE)
    if(type STREQUAL STATIC_LIBRARY)
      string(APPEND libraries " -lringside_${part}")
    endif()
  endforeach()
  file(RELATIVE_PATH to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
  file(CONFIGURE OUTPUT ringside-check.pc @ONLY CONTENT [[
prefix=${pcfiledir}/@to_prefix@
package=${prefix}/@package_dir@

Name: ringside-check
Description: Runs C and C++ under every outcome that the memory model allows
Version: @PROJECT_VERSION@
Cflags: -I${prefix}/@CMAKE_INSTALL_INCLUDEDIR@ -B${package}/assembler/ -specs=${package}/check.specs @options@
Libs: -L${prefix}/@CMAKE_INSTALL_LIBDIR@ @link_options@ -Wl,--whole-archive,-lringside_explore_hooks,--no-whole-archive -Wl,--start-group@libraries@ -Wl,--end-group @rapidcheck@ -lZydis -lboost_context -ldw -lfmt -pthread
]])
  install(FILES ${PROJECT_BINARY_DIR}/check.specs DESTINATION ${package_dir})
  install(FILES ${PROJECT_BINARY_DIR}/ringside-check.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endblock()
