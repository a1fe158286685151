find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

ringside_replay_part(log
  SOURCES binary_chunks.cpp binary_names.cpp binary_reader.cpp binary_writer.cpp environment.cpp fields.cpp line_reader.cpp log.cpp
          output_file.cpp progress_line.cpp schedule_file.cpp shell.cpp source_map.cpp terminal.cpp text_events.cpp text_reader.cpp
          text_statements.cpp text_writer.cpp wording.cpp
  LIBRARIES ringside::engine ringside_locks ringside_sched fmt::fmt dw)

if(RINGSIDE_BUILD_TOOLS)
  find_package(nlohmann_json REQUIRED)
  find_package(TBB REQUIRED)
  find_package(ZLIB REQUIRED)
  find_package(zstd REQUIRED)
  ringside_replay_part(check
    SOURCES clock_replay.cpp contention.cpp cycles.cpp deadlock.cpp expectations.cpp finding_message.cpp finding_set.cpp
            graph.cpp lifetimes.cpp lock_attempts.cpp lock_invariants.cpp lock_replay.cpp order_witness.cpp parallel.cpp replay.cpp
            ring_replay.cpp sched_invariants.cpp selection.cpp spin_replay.cpp spread.cpp statements.cpp time_order.cpp
            unfinished.cpp
    USES log
    LIBRARIES TBB::tbb)
  ringside_replay_part(import
    SOURCES compression.cpp load.cpp optick.cpp perfetto.cpp sched_text.cpp task_state.cpp
    USES log
    LIBRARIES ZLIB::ZLIB zstd::libzstd_shared)
  ringside_replay_part(report
    SOURCES chrome_export.cpp comparison.cpp json_report.cpp json_writer.cpp lock_ranking.cpp lock_summary.cpp page.cpp
            page_timeline.cpp perfetto_export.cpp sched_summary.cpp spans.cpp summary.cpp table.cpp thread_numbers.cpp
    USES check log
    LIBRARIES nlohmann_json::nlohmann_json)
  file(GLOB page_files report/page/*)
  add_custom_command(OUTPUT page_source.cpp DEPENDS ${page_files} ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake
    COMMAND ${CMAKE_COMMAND} -DPAGE=${CMAKE_CURRENT_SOURCE_DIR}/report/page -DOUTPUT=page_source.cpp
            -DSCRIPTS=text.js,tables.js,overview.js,timeline_data.js,timeline_shares.js,timeline_paint.js,timeline.js,schedule.js,main.js
            -P ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake)
  target_sources(ringside_report PRIVATE page_source.cpp)
  ringside_replay_part(shrink SOURCES shrink.cpp USES check log)
  ringside_replay_part(record
    SOURCES child.cpp diagnosis.cpp drain.cpp record.cpp shared_region.cpp signal_relay.cpp switches.cpp symbols.cpp
    USES log)
  ringside_replay_part(cli
    SOURCES compare_command.cpp convert_command.cpp filter.cpp replay_command.cpp report_command.cpp shrink_command.cpp
    USES check import log record report shrink)

  # What `record` preloads. It must fit into any program, so it needs only the C library and no sanitizer's runtime.
  add_library(ringside-record MODULE
    record/preload/call_site.cpp record/preload/identity.cpp record/preload/lock_hooks.cpp record/preload/module.cpp
    record/preload/process.cpp record/preload/sleep_hooks.cpp record/preload/thread_hooks.cpp
    record/preload/thread_log.cpp)
  target_include_directories(ringside-record PRIVATE . $<TARGET_PROPERTY:ringside::engine,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_options(ringside-record PRIVATE -O2 -fno-exceptions -fno-sanitize=all -U_GLIBCXX_ASSERTIONS -Wno-ignored-attributes)
  target_link_options(ringside-record PRIVATE -fno-sanitize=all -static-libgcc LINKER:--as-needed,--no-undefined,--exclude-libs=ALL)
  set_target_properties(ringside-record PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD OFF
                                                   LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ringside)
  ringside_set_warnings(ringside-record)
  target_compile_definitions(ringside_record PRIVATE RINGSIDE_PRELOAD_PATH="lib/ringside/$<TARGET_FILE_NAME:ringside-record>")

  ringside_program(ringside SOURCES cli/main.cpp LIBRARIES ringside_cli CLI11::CLI11)
  add_dependencies(ringside ringside-record)
endif()

if(RINGSIDE_BUILD_EXPLORER)
  find_package(Boost REQUIRED CONFIG COMPONENTS context)
  ringside_replay_part(explore
    SOURCES audit.cpp check.cpp explore.cpp order_sites.cpp requested_replay.cpp run_checks.cpp schedule.cpp
            model/graph.cpp model/operation.cpp model/seq_cst.cpp
            report/debug_info.cpp report/dwarf_types.cpp report/failure_report.cpp
            run/execution.cpp run/execution_loops.cpp run/execution_memory.cpp run/fiber.cpp run/heap.cpp
            run/loop_watch.cpp run/shadow.cpp run/thread_exit.cpp run/tracer.cpp run/traps.cpp
            search/exhaustive.cpp search/random.cpp search/revisits.cpp
            search/shrink.cpp
    USES log
    LIBRARIES Boost::context $<BUILD_INTERFACE:CLI11::CLI11>)
  target_include_directories(ringside_explore PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/explore/include>)

  # Linked whole, since nothing in the check itself refers to a hook that only a shared library calls.
  add_library(ringside_explore_hooks STATIC
    explore/hooks/assertion_hooks.cpp explore/hooks/heap_hooks.cpp explore/hooks/lock_hooks.cpp
    explore/hooks/system_hooks.cpp explore/hooks/thread_hooks.cpp explore/hooks/tsan_hooks.cpp)
  target_link_libraries(ringside_explore_hooks PRIVATE ringside_explore)
  ringside_set_warnings(ringside_explore_hooks)

  # Optimised in every build type: unoptimised, a hook would call templates that the check has instrumented copies of.
  foreach(name explore explore_hooks)
    add_library(ringside::${name} ALIAS ringside_${name})
    target_compile_options(ringside_${name} PRIVATE -O2 -mcx16 -U_FORTIFY_SOURCE)
  endforeach()
endif()
