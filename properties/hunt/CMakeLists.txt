ringside_suite(ringside-hunt-tests
  SOURCES conformance_test.cpp hunt_test.cpp scheduler_test.cpp
  LIBRARIES ringside_hunt_scheduler ringside_hunt_strategy ringside_support nlohmann_json::nlohmann_json)
add_dependencies(ringside-hunt-tests ringside ringside-as-in-docker ringside-subject ringside-subject-static)

# The subjects stand for users' programs: a debug build with no sanitizer, and an optimised one with ThreadSanitizer.
ringside_program(ringside-hunted-plain SOURCES kernel_subjects.cpp system_subjects.cpp thread_subjects.cpp LIBRARIES Threads::Threads)
ringside_program(ringside-conformance
  SOURCES conformance/descriptors.cpp conformance/files.cpp conformance/generated.cpp conformance/main.cpp
          conformance/signals.cpp conformance/tasks.cpp conformance/time.cpp
  LIBRARIES ringside_interpose Threads::Threads)
foreach(subject ringside-hunted-plain ringside-conformance)
  target_compile_options(${subject} PRIVATE -O0 -g -fno-sanitize=all)
  target_link_options(${subject} PRIVATE -fno-sanitize=all)
endforeach()
target_sources(ringside-properties PRIVATE conformance_properties.cpp)
add_dependencies(ringside-properties ringside ringside-conformance)
ringside_program(ringside-hunted-tsan SOURCES memory_subjects.cpp LIBRARIES Threads::Threads)
target_compile_options(ringside-hunted-tsan PRIVATE -O1 -g -fno-sanitize=all -fsanitize=thread
                                                    $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
target_link_options(ringside-hunted-tsan PRIVATE -fno-sanitize=all -fsanitize=thread $<$<CXX_COMPILER_ID:Clang>:-shared-libsan>)
foreach(subject ringside-conformance ringside-hunted-plain ringside-hunted-tsan)
  target_include_directories(${subject} PRIVATE ..)
  ringside_leave_out_of_coverage(${subject})
  add_dependencies(ringside-hunt-tests ${subject})
endforeach()
