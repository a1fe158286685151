ringside_suite(ringside-hunt-tests
  SOURCES conformance_test.cpp hunt_test.cpp scheduler_test.cpp verdict_test.cpp
  LIBRARIES ringside_hunt_scheduler ringside_hunt_strategy ringside_support nlohmann_json::nlohmann_json)
add_dependencies(ringside-hunt-tests ringside-whole ringside-as-in-docker ringside-subject ringside-subject-static)

# The subjects stand for users' programs: a debug build with no sanitizer, and an optimised one with ThreadSanitizer.
add_library(ringside_hunted OBJECT kernel_subjects.cpp system_subjects.cpp thread_subjects.cpp verdict_subjects.cpp)
ringside_set_warnings(ringside_hunted)
target_include_directories(ringside_hunted PRIVATE ..)
ringside_leave_out_of_coverage(ringside_hunted)
ringside_program(ringside-hunted-plain LIBRARIES ringside_hunted Threads::Threads)
# The program that the saved schedules rerun. A schedule counts every step, and from version 13 on the shared libstdc++
# adds steps at start-up, so it is linked statically.
ringside_program(ringside-hunted-samples LIBRARIES ringside_hunted Threads::Threads -static-libstdc++)
ringside_program(ringside-conformance
  SOURCES conformance/descriptors.cpp conformance/files.cpp conformance/generated.cpp conformance/main.cpp
          conformance/signals.cpp conformance/tasks.cpp conformance/time.cpp
  LIBRARIES ringside_interpose Threads::Threads)
foreach(subject ringside_hunted ringside-hunted-plain ringside-hunted-samples ringside-conformance)
  target_compile_options(${subject} PRIVATE -O0 -g -fno-sanitize=all)
  target_link_options(${subject} PRIVATE -fno-sanitize=all)
endforeach()
target_sources(ringside-properties PRIVATE conformance_properties.cpp)
add_dependencies(ringside-properties ringside-whole ringside-conformance)
ringside_program(ringside-hunted-tsan SOURCES library_subjects.cpp memory_subjects.cpp LIBRARIES Threads::Threads)
target_compile_options(ringside-hunted-tsan PRIVATE -O1 -g -fno-sanitize=all -fsanitize=thread
                                                    $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
target_link_options(ringside-hunted-tsan PRIVATE -fno-sanitize=all -fsanitize=thread $<$<CXX_COMPILER_ID:Clang>:-shared-libsan>)
foreach(subject ringside-hunted-asan ringside-hunted-asan-linked)
  ringside_program(${subject} SOURCES address_subject.cpp LIBRARIES Threads::Threads)
  target_compile_options(${subject} PRIVATE -O0 -g -fno-sanitize=all -fsanitize=address)
  target_link_options(${subject} PRIVATE -fno-sanitize=all -fsanitize=address)
endforeach()
target_link_options(ringside-hunted-asan-linked PRIVATE $<$<CXX_COMPILER_ID:GNU>:-static-libasan>)
foreach(subject ringside-conformance ringside-hunted-asan ringside-hunted-asan-linked ringside-hunted-plain
                ringside-hunted-samples ringside-hunted-tsan)
  target_include_directories(${subject} PRIVATE ..)
  ringside_leave_out_of_coverage(${subject})
  add_dependencies(ringside-hunt-tests ${subject})
endforeach()
# The runtime has no type information, which UndefinedBehaviorSanitizer's check of virtual calls needs.
target_compile_options(ringside-hunt-tests PRIVATE -fno-sanitize=vptr)

add_subdirectory(suites)
add_subdirectory(deeper)
