// What runs when a thread of the body ends: the destructors of its thread_locals, then those of its pthread keys.
#pragma once

#include "explore/run/threads/thread.hpp"

namespace ringside::explorer {

void note_key_destructor(pthread_key_t key, void (*destructor)(void*));
void run_exit_handlers(Thread& thread);
/// Clears the keys that the fiber's last run set, if it did not get to its end.
void forget_keys(Thread& thread);

}  // namespace ringside::explorer
