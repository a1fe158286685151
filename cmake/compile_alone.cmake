# For CMAKE_PROJECT_INCLUDE: keeps the files listed in RINGSIDE_COMPILE_ALONE out of the unity build, so that a change to
# one of them recompiles that file and not its whole target.
function(ringside_compile_alone folder)
  set_source_files_properties(${RINGSIDE_COMPILE_ALONE} DIRECTORY ${folder} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    ringside_compile_alone(${child})
  endforeach()
endfunction()

if(RINGSIDE_COMPILE_ALONE)
  cmake_language(DEFER CALL ringside_compile_alone ${CMAKE_SOURCE_DIR})
endif()
