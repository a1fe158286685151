ringside_replay_part(cli
  SOURCES compare_command.cpp convert_command.cpp filter.cpp hunt_commands.cpp replay_command.cpp report_command.cpp shrink_command.cpp
  USES analysis check formats hunt log record report shrink support
  SPEED COLD)
ringside_program(ringside SOURCES main.cpp LIBRARIES ringside_cli CLI11::CLI11)
# Optimising the option parser would cost more time in each build than it saves in all runs.
target_compile_options(ringside PRIVATE -O0)
# The command plus the libraries that `record` and `hunt` preload. The other commands do not need those.
add_custom_target(ringside-whole)
add_dependencies(ringside-whole ringside ringside-record ${hunt_libraries})
