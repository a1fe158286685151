ringside_replay_part(launch SOURCES diagnosis.cpp preloading.cpp shared_memory.cpp USES support SPEED COLD)
