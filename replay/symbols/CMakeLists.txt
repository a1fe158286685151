ringside_replay_part(symbols
  SOURCES dwarf_types.cpp function_names.cpp module_symbols.cpp process_symbols.cpp qualified_names.cpp source_line.cpp source_map.cpp
  USES support
  LIBRARIES dw
  SPEED COLD)
