ringside_replay_part(log
  SOURCES fields.cpp line_reader.cpp output_file.cpp shell.cpp text_reader.cpp text_writer.cpp
  LIBRARIES ringside::engine fmt::fmt)
ringside_replay_part(check
  SOURCES clock_replay.cpp expectations.cpp finding_message.cpp finding_set.cpp lock_invariants.cpp replay.cpp ring_replay.cpp
          sched_invariants.cpp statements.cpp time_order.cpp
  USES log)
ringside_replay_part(import SOURCES load.cpp sched_text.cpp USES log)
ringside_replay_part(report
  SOURCES json_report.cpp json_writer.cpp lock_summary.cpp sched_summary.cpp summary.cpp table.cpp
  USES check log
  LIBRARIES nlohmann_json::nlohmann_json)
ringside_replay_part(shrink SOURCES shrink.cpp USES check log)
ringside_replay_part(cli
  SOURCES progress_line.cpp replay_command.cpp shrink_command.cpp
  USES check import log report shrink)

ringside_program(ringside SOURCES cli/main.cpp LIBRARIES ringside_cli CLI11::CLI11)
target_compile_definitions(ringside PRIVATE RINGSIDE_VERSION="${PROJECT_VERSION}")
