add_library(ringside_engine INTERFACE)
add_library(ringside::engine ALIAS ringside_engine)

ringside_engine_part(base SOURCES growing_array.cpp)
ringside_engine_part(ring USES base)
ringside_engine_part(clock SOURCES pause_history.cpp USES base)
ringside_engine_part(locks SOURCES lock_queries.cpp lock_thread.cpp lock_timeline.cpp USES base)
ringside_engine_part(sched SOURCES fibers.cpp schedule.cpp schedule_builder.cpp scopes.cpp switch_reason.cpp USES base)
