include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ringside)

# ringside_install(SET name...): ringside_NAME is installed as ringside::NAME.
function(ringside_install set)
  foreach(name IN LISTS ARGN)
    set_target_properties(ringside_${name} PROPERTIES EXPORT_NAME ${name})
    install(TARGETS ringside_${name} EXPORT ${set} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endforeach()
  install(EXPORT ${set} NAMESPACE ringside:: FILE ringside-${set}-targets.cmake DESTINATION ${package_dir})
endfunction()

get_target_property(engine_parts ringside_engine INTERFACE_LINK_LIBRARIES)
list(TRANSFORM engine_parts REPLACE "^ringside_" "")
ringside_install(engine engine ${engine_parts})
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
foreach(part IN LISTS engine_parts)
  install(DIRECTORY engine/${part}/include/ TYPE INCLUDE)
endforeach()

if(TARGET ringside_explore)
  ringside_install(explorer explore explore_hooks interpose log support symbols locks sched)
  install(DIRECTORY replay/explore/include/ TYPE INCLUDE)
  install(DIRECTORY cmake/assembler DESTINATION ${package_dir} USE_SOURCE_PERMISSIONS)
  include(${CMAKE_CURRENT_LIST_DIR}/pkg_config.cmake)
endif()
if(TARGET ringside_linearize)
  ringside_install(linearize linearize)
  install(DIRECTORY replay/linearize/include/ TYPE INCLUDE)
endif()
if(TARGET ringside)
  # `record` and `hunt` look for their libraries at this place relative to the command.
  install(TARGETS ringside DESTINATION bin)
  install(TARGETS ringside-record ${hunt_libraries} DESTINATION lib/ringside)
endif()

# A program written against one release works with every later one.
write_basic_package_version_file(ringside-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/ringside-config.cmake cmake/ringside_add_check.cmake cmake/ringside_add_hunt.cmake
              cmake/ringside_rapidcheck.cmake ${PROJECT_BINARY_DIR}/ringside-config-version.cmake
        DESTINATION ${package_dir})
