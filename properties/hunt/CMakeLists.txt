ringside_suite(ringside-hunt-tests SOURCES hunt_test.cpp LIBRARIES ringside_support nlohmann_json::nlohmann_json)
add_dependencies(ringside-hunt-tests ringside ringside-as-in-docker ringside-subject ringside-subject-static)

# The subjects stand for users' programs: a debug build with no sanitizer, and an optimised one with ThreadSanitizer.
ringside_program(ringside-hunted-plain SOURCES system_subjects.cpp thread_subjects.cpp LIBRARIES Threads::Threads)
target_compile_options(ringside-hunted-plain PRIVATE -O0 -g -fno-sanitize=all)
target_link_options(ringside-hunted-plain PRIVATE -fno-sanitize=all)
ringside_program(ringside-hunted-tsan SOURCES memory_subjects.cpp LIBRARIES Threads::Threads)
target_compile_options(ringside-hunted-tsan PRIVATE -O1 -g -fno-sanitize=all -fsanitize=thread
                                                    $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
target_link_options(ringside-hunted-tsan PRIVATE -fno-sanitize=all -fsanitize=thread $<$<CXX_COMPILER_ID:Clang>:-shared-libsan>)
foreach(subject ringside-hunted-plain ringside-hunted-tsan)
  target_include_directories(${subject} PRIVATE ..)
  ringside_leave_out_of_coverage(${subject})
  add_dependencies(ringside-hunt-tests ${subject})
endforeach()
