ringside_replay_part(shrink SOURCES shrink.cpp USES analysis check log support SPEED COLD)
