include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/ringside-engine-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/ringside_add_check.cmake)

# On first use, so that a project that wants only the engine needs no other package.
function(_ringside_load_explorer)
  set(targets ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/ringside-explorer-targets.cmake)
  if(NOT TARGET ringside::explore AND EXISTS ${targets})
    find_package(Boost REQUIRED CONFIG COMPONENTS context)
    find_package(fmt REQUIRED)
    include(${targets})
  endif()
endfunction()
