ringside_replay_part(cli
  SOURCES compare_command.cpp convert_command.cpp filter.cpp hunt_commands.cpp replay_command.cpp report_command.cpp shrink_command.cpp
  USES analysis check formats hunt log record report shrink support)
ringside_program(ringside SOURCES main.cpp LIBRARIES ringside_cli CLI11::CLI11)
add_dependencies(ringside ringside-record ${hunt_libraries})
