ringside_replay_part(cli
  SOURCES compare_command.cpp convert_command.cpp hunt_commands.cpp report_command.cpp shrink_command.cpp
  USES analysis check formats hunt log record report shrink support
  SPEED COLD)
add_library(ringside_replay_command STATIC filter.cpp replay_command.cpp)
target_link_libraries(ringside_replay_command PUBLIC ringside_formats ringside_report)
ringside_set_warnings(ringside_replay_command)
ringside_use_common_headers(ringside_replay_command COLD)
target_link_libraries(ringside_cli PUBLIC ringside_replay_command)

ringside_program(ringside SOURCES main.cpp LIBRARIES ringside_cli CLI11::CLI11)
ringside_program(ringside-replay SOURCES replay_main.cpp LIBRARIES ringside_replay_command CLI11::CLI11)
# Optimising the option parser would cost more time in each build than it saves in all runs.
foreach(program ringside ringside-replay)
  target_compile_options(${program} PRIVATE -O0)
endforeach()
# The command plus the libraries that `record` and `hunt` preload.
add_custom_target(ringside-whole)
add_dependencies(ringside-whole ringside ringside-record ${hunt_libraries})
