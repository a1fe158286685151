find_package(TBB REQUIRED)
ringside_replay_part(check
  SOURCES clock_replay.cpp contention.cpp cycles.cpp deadlock.cpp expectations.cpp finding_message.cpp finding_set.cpp
          graph.cpp lifetimes.cpp lock_attempts.cpp lock_invariants.cpp lock_replay.cpp order_witness.cpp parallel.cpp replay.cpp
          ring_replay.cpp sched_invariants.cpp selection.cpp spans.cpp spin_replay.cpp spread.cpp statements.cpp time_order.cpp
          unfinished.cpp
  USES log support
  LIBRARIES TBB::tbb)
