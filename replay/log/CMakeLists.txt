ringside_replay_part(log
  SOURCES event_store.cpp log.cpp openings.cpp range_cutter.cpp schedule_file.cpp spool.cpp unfinished.cpp
          binary/chunks.cpp binary/digest.cpp binary/index.cpp binary/names.cpp binary/merger.cpp binary/reader.cpp
          binary/writer.cpp
          text/events.cpp text/fields.cpp text/line_reader.cpp text/reader.cpp text/statements.cpp text/writer.cpp
  USES support
  LIBRARIES ringside::engine ringside_locks ringside_sched)
