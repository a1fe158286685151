// A shared library, built without instrumentation.
#include "explorer/uninstrumented.hpp"

int& ringside::scenarios::depth_of_this_thread() {
  thread_local int depth = 7;
  return depth;
}

void round_robin() {}
void execute_task() {}
