ringside_replay_part(log
  SOURCES log.cpp schedule_file.cpp
          binary/chunks.cpp binary/names.cpp binary/reader.cpp binary/writer.cpp
          text/events.cpp text/fields.cpp text/line_reader.cpp text/reader.cpp text/statements.cpp text/writer.cpp
  USES support
  LIBRARIES ringside::engine ringside_locks ringside_sched)
