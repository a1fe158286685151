ringside_replay_part(check
  SOURCES expectations.cpp figures.cpp replay.cpp statements.cpp
          drivers/clock_replay.cpp drivers/ring_replay.cpp drivers/spin_replay.cpp
          invariants/lock_invariants.cpp invariants/sched_invariants.cpp
  USES analysis log support)
