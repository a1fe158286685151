# Another project, which uses all that Ringside makes public. What is here must go on building: add, and do not change.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(RINGSIDE_GIT)
  include(FetchContent)
  FetchContent_Declare(ringside GIT_REPOSITORY ${RINGSIDE_GIT} GIT_TAG tree)
  FetchContent_MakeAvailable(ringside)
else()
  find_package(ringside 0.1 REQUIRED)
endif()
enable_testing()

add_library(plugin MODULE plugin.cpp)
add_executable(surface surface.cpp)
foreach(target plugin surface)
  target_link_libraries(${target} PRIVATE ringside::engine ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES NO_SYSTEM_FROM_IMPORTED ON)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Werror)
endforeach()
add_test(NAME surface COMMAND surface $<TARGET_FILE:plugin>)

if(WITH_CHECK)
  ringside_add_check(check check.cpp)
  add_test(NAME check COMMAND check)
endif()

if(WITH_LAWS)
  ringside_add_check(laws laws.cpp)
  add_test(NAME laws COMMAND laws)
  # A project may build a RapidCheck of its own.
  add_library(rapidcheck INTERFACE)
endif()

if(WITH_HUNT)
  ringside_add_hunt(hunt COMMAND surface $<TARGET_FILE:plugin> OPTIONS --runs 4)
endif()
