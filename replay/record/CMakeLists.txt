ringside_replay_part(record
  SOURCES child.cpp diagnosis.cpp drain.cpp record.cpp shared_region.cpp signal_relay.cpp switches.cpp
  USES support symbols
  LIBRARIES ringside::engine ringside_sched)

# What `record` preloads. It must fit into any program, so it needs only the C library and no sanitizer's runtime.
add_library(ringside-record MODULE
  preload/call_site.cpp preload/identity.cpp preload/lock_hooks.cpp preload/module.cpp preload/process.cpp
  preload/sleep_hooks.cpp preload/thread_hooks.cpp preload/thread_log.cpp)
target_include_directories(ringside-record PRIVATE .. $<TARGET_PROPERTY:ringside::engine,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_options(ringside-record PRIVATE -O2 -fno-exceptions -fno-sanitize=all -U_GLIBCXX_ASSERTIONS -Wno-ignored-attributes)
target_link_options(ringside-record PRIVATE -fno-sanitize=all -static-libgcc LINKER:--as-needed,--no-undefined,--exclude-libs=ALL)
set_target_properties(ringside-record PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD OFF
                                                 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ringside)
ringside_set_warnings(ringside-record)
target_compile_definitions(ringside_record PRIVATE RINGSIDE_PRELOAD_PATH="lib/ringside/$<TARGET_FILE_NAME:ringside-record>")
