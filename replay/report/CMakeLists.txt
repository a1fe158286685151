ringside_replay_part(report
  SOURCES comparison.cpp gate.cpp lock_ranking.cpp scope_story.cpp short_names.cpp
          json/json_report.cpp
          page/page.cpp page/page_frame.cpp page/page_tables.cpp page/page_timeline.cpp
          text/lock_summary.cpp text/sched_summary.cpp text/scope_summary.cpp text/summary.cpp text/table.cpp
  USES analysis check log support
  SPEED COLD)

file(GLOB page_files page/web/*)
string(JOIN , page_scripts text.js table.js details.js tables.js overview.js timeline_data.js timeline_shares.js
  timeline_paint.js timeline_view.js timeline_words.js timeline_input.js timeline.js schedule.js hunt.js main.js)
add_custom_command(OUTPUT page_source.cpp DEPENDS ${page_files} ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake
  COMMAND ${CMAKE_COMMAND} -DPAGE=${CMAKE_CURRENT_SOURCE_DIR}/page/web -DOUTPUT=page_source.cpp
          -DSCRIPTS=${page_scripts}
          -P ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake)
target_sources(ringside_report PRIVATE page_source.cpp)
