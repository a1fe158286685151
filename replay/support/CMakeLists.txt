ringside_replay_part(support
  SOURCES environment.cpp output_file.cpp progress_line.cpp shell.cpp terminal.cpp wording.cpp
  LIBRARIES ringside_base fmt::fmt)

# The explorer writes no JSON, so a project that wants only checks need not have the package.
if(RINGSIDE_BUILD_TOOLS)
  find_package(nlohmann_json REQUIRED)
  target_sources(ringside_support PRIVATE json_writer.cpp)
  target_link_libraries(ringside_support PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
endif()
