find_package(TBB REQUIRED)
ringside_replay_part(analysis
  SOURCES analysis.cpp finding_message.cpp finding_set.cpp parallel.cpp selection.cpp spans.cpp spread.cpp time_order.cpp
          unfinished.cpp window.cpp
          cycles/cycles.cpp cycles/deadlock.cpp cycles/graph.cpp cycles/lock_attempts.cpp cycles/lock_order.cpp
          cycles/order_witness.cpp cycles/step_events.cpp
          locks/contention.cpp locks/lifetimes.cpp locks/timelines.cpp
  USES log support
  LIBRARIES TBB::tbb)
