find_package(TBB REQUIRED)
ringside_replay_part(analysis
  SOURCES analysis.cpp finding_message.cpp finding_set.cpp parallel.cpp scopes.cpp selection.cpp sleeps.cpp spans.cpp
          spread.cpp suppressions.cpp time_order.cpp
          cycles/cycles.cpp cycles/deadlock.cpp cycles/final_states.cpp cycles/graph.cpp cycles/lock_attempts.cpp
          cycles/lock_order.cpp cycles/order_witness.cpp cycles/step_events.cpp cycles/stuck_sleepers.cpp
          cycles/thread_order.cpp cycles/wait_graph.cpp
          locks/blamer.cpp locks/families.cpp locks/lifetimes.cpp locks/lock_pass.cpp locks/meter.cpp locks/row_filter.cpp
  USES log support
  LIBRARIES TBB::tbb)
