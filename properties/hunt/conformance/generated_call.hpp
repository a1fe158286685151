// One of the calls that RapidCheck strings together. The file has a line for each: its name, then three numbers.
#pragma once

#include <array>

// clang-format off
inline constexpr std::array kGeneratedCalls{
    "pipe", "sockets", "eventfd", "timer", "file",
    "write", "read", "close", "dup", "unblock", "shutdown", "poll", "epoll", "arm",
    "action", "mask", "raise", "sigwait", "suspend", "child", "wait"};
// clang-format on
inline constexpr std::size_t kCallsThatOpen = 5;
