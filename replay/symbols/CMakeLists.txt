ringside_replay_part(symbols
  SOURCES dwarf_types.cpp module_symbols.cpp process_symbols.cpp source_line.cpp source_map.cpp
  USES support
  LIBRARIES dw)
