find_package(ZLIB REQUIRED)
find_package(zstd REQUIRED)
ringside_replay_part(formats
  SOURCES compression.cpp load.cpp task_state.cpp thread_numbers.cpp
          chrome/export.cpp folded/export.cpp optick/import.cpp perfetto/export.cpp perfetto/import.cpp sched_text/import.cpp
  USES analysis log support
  LIBRARIES ZLIB::ZLIB zstd::libzstd_shared)
