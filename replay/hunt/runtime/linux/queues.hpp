// The rows of message queues and System V semaphores.
#pragma once

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

long use_posix_queue(Call& call);
long request_queue_notification(Call& call);
long use_system_v_queue(Call& call);
long use_semaphore_set(Call& call);

}  // namespace ringside::hunt
