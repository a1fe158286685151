ringside_replay_part(symbols SOURCES module_symbols.cpp source_map.cpp USES support LIBRARIES dw)
