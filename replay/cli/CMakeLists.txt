ringside_replay_part(cli
  SOURCES compare_command.cpp convert_command.cpp filter.cpp hunt_commands.cpp replay_command.cpp report_command.cpp shrink_command.cpp
  USES analysis check formats hunt log record report shrink support
  SPEED COLD)
ringside_program(ringside SOURCES main.cpp LIBRARIES ringside_cli CLI11::CLI11)
# Optimising the parser of options would cost more at each build than it saves in all runs.
target_compile_options(ringside PRIVATE -O0)
# With what `record` and `hunt` load into a program, which the other commands can do without.
add_custom_target(ringside-whole)
add_dependencies(ringside-whole ringside ringside-record ${hunt_libraries})
