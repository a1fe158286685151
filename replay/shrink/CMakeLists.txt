ringside_replay_part(shrink SOURCES shrink.cpp USES check log support)
