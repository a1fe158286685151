ringside_replay_part(linearize
  SOURCES argument.cpp call_report.cpp campaign.cpp check_laws.cpp completeness.cpp lookahead.cpp order_search.cpp
          patterned_scenarios.cpp predictions.cpp random_scenarios.cpp real_time.cpp scenario.cpp scenario_run.cpp scenario_shrink.cpp
          sequential_orders.cpp small_scenarios.cpp trials.cpp
  USES explore log support
  LIBRARIES ringside::rapidcheck
  SPEED OPTIMISED)
target_include_directories(ringside_linearize PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
add_library(ringside::linearize ALIAS ringside_linearize)
# Always optimised, for the same reason as the explorer.
target_compile_options(ringside_linearize PRIVATE -U_FORTIFY_SOURCE)
