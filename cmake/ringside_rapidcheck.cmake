# Makes ringside::rapidcheck if RapidCheck is installed. Only a check that includes <ringside/linearizable.hpp> needs it.
# Not by find_package, whose target would clash with a copy of RapidCheck that the user's project builds.
find_library(RINGSIDE_RAPIDCHECK_LIBRARY rapidcheck)
find_path(RINGSIDE_RAPIDCHECK_INCLUDE_DIR rapidcheck.h)
if(RINGSIDE_RAPIDCHECK_LIBRARY AND RINGSIDE_RAPIDCHECK_INCLUDE_DIR)
  add_library(ringside::rapidcheck UNKNOWN IMPORTED)
  set_target_properties(ringside::rapidcheck PROPERTIES IMPORTED_LOCATION ${RINGSIDE_RAPIDCHECK_LIBRARY}
                                                        INTERFACE_INCLUDE_DIRECTORIES ${RINGSIDE_RAPIDCHECK_INCLUDE_DIR})
endif()
