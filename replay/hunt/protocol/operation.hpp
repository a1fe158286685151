// What a thread is about to do at a step. A step is a point at which another thread may be chosen to run.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include <ringside/types.hpp>

namespace ringside::hunt {

// clang-format off
enum class Operation : std::uint8_t {
  start, finish, spawn, join, cancel, proceed, compute, yield, sleep, clock,
  lock, lock_shared, try_lock, unlock, wait, notify, sem_wait, sem_post, barrier, once, futex_wait, futex_wake,
  receive, send, poll, close, fork, wait_child, signal, wait_signal, exit,
  load, store, update, read, write, free,
  look_up, change_file, unsafe_call,
};
// clang-format on

/// How an operation is ordered with others on the same object.
enum class Access : std::uint8_t { none, reads, writes };

struct OperationTraits {
  std::string_view name;    ///< As schedule files store it.
  std::string_view phrase;  ///< Follows "about to" and "waits to".
  Access access = Access::none;
};

inline constexpr std::array<OperationTraits, 40> kOperations{{
    {"start", "start"},
    {"finish", "end"},
    {"spawn", "start a thread"},
    {"join", "join a thread"},
    {"cancel", "cancel a thread", Access::writes},
    {"proceed", "go on"},  // The step after a call that can unblock other threads, such as an unlock.
    {"compute", "go on computing"},
    {"yield", "yield"},
    {"sleep", "sleep"},
    {"clock", "read the clock"},
    // These have no Access, since a lock is ordered when it is acquired, which may be long after its step.
    {"lock", "lock"},
    {"lock_shared", "lock for reading"},
    {"try_lock", "try to lock"},
    {"unlock", "unlock"},
    {"wait", "wait on a condition variable", Access::writes},
    {"notify", "notify a condition variable", Access::writes},
    {"sem_wait", "take from a semaphore"},
    {"sem_post", "post to a semaphore", Access::writes},
    {"barrier", "pass a barrier", Access::writes},
    {"once", "run or await an initialiser", Access::writes},
    {"futex_wait", "wait on a futex", Access::writes},
    {"futex_wake", "wake a futex", Access::writes},
    {"receive", "read from a descriptor", Access::writes},
    {"send", "write to a descriptor", Access::writes},
    {"poll", "poll descriptors", Access::writes},
    {"close", "close a descriptor", Access::writes},
    {"fork", "start a process"},
    {"wait_child", "wait for a child process"},
    {"signal", "send a signal"},
    {"wait_signal", "wait for a signal"},
    {"exit", "exit"},
    {"load", "load an atomic", Access::reads},
    {"store", "store to an atomic", Access::writes},
    {"update", "update an atomic", Access::writes},
    {"read", "read", Access::reads},
    {"write", "write", Access::writes},
    {"free", "free"},
    {"look_up", "look at a file", Access::reads},
    {"change_file", "change a file", Access::writes},
    {"unsafe_call", "use the C library's shared state", Access::writes},
}};
static_assert(kOperations[raw(Operation::unsafe_call)].name == "unsafe_call");

constexpr const OperationTraits& traits_of(Operation operation) noexcept { return kOperations[raw(operation)]; }

}  // namespace ringside::hunt
