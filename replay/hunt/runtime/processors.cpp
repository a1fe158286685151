#include "hunt/runtime/processors.hpp"

#include <sched.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <cstring>

#include "hunt/runtime/hooks/hook.hpp"

using namespace ringside::hunt;

void ringside::hunt::stay_on_one_cpu() noexcept {
  unsigned cpu = 0;
  system_call(SYS_getcpu, &cpu, nullptr, nullptr);
  cpu_set_t only{};
  CPU_SET(cpu, &only);
  system_call(SYS_sched_setaffinity, 0, sizeof only, &only);
  // Under this policy a woken thread does not preempt the one that is about to park anyway.
  const sched_param no_priority{};
  system_call(SYS_sched_setscheduler, 0, SCHED_BATCH, &no_priority);
}

namespace {

int cpu_count() noexcept { return static_cast<int>(conditions().cpus); }
CpuBits all_cpus() noexcept { return ~CpuBits{0} >> (kMaxCpus - conditions().cpus); }
CpuBits cpus_of(const Thread* thread) noexcept { return all_cpus() & ~(thread != nullptr ? thread->barred_cpus : 0); }

Thread* thread_of(pid_t id) noexcept {
  return id == 0 ? own_thread : find_thread([&](const Thread& thread) { return thread.id == id; });
}

int get_affinity(const Thread* thread, std::size_t bytes, cpu_set_t* set) noexcept {
  if (bytes < sizeof(CpuBits)) return EINVAL;
  CPU_ZERO_S(bytes, set);
  set->__bits[0] = cpus_of(thread);
  return 0;
}

/// It is only remembered, so that the program finds what it set.
int set_affinity(Thread* thread, std::size_t bytes, const cpu_set_t* set) noexcept {
  CpuBits wanted = 0;
  std::memcpy(&wanted, set, std::min(bytes, sizeof wanted));
  if ((wanted & all_cpus()) == 0) return EINVAL;
  if (thread != nullptr) thread->barred_cpus = ~wanted;
  return 0;
}

int current_cpu(const Thread& self) noexcept {
  CpuBits allowed = cpus_of(&self);
  for (std::uint32_t skipped = ringside::raw(self.number) % std::popcount(allowed); skipped != 0; --skipped)
    allowed &= allowed - 1;
  return std::countr_zero(allowed);
}

int as_the_program_set_it(int policy) noexcept { return policy == SCHED_BATCH ? SCHED_OTHER : policy; }

int get_policy(pthread_t handle, int* policy, sched_param* parameters) noexcept {
  const int error = RINGSIDE_REAL(pthread_getschedparam)(handle, policy, parameters);
  if (error == 0) *policy = as_the_program_set_it(*policy);
  return error;
}

}  // namespace

RINGSIDE_HOOK int get_nprocs() noexcept { return region != nullptr ? cpu_count() : RINGSIDE_REAL(get_nprocs)(); }

RINGSIDE_HOOK long sysconf(int name) noexcept {
  const bool counts_cpus = name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF;
  return region != nullptr && counts_cpus ? cpu_count() : RINGSIDE_REAL(sysconf)(name);
}

// clang-format off
RINGSIDE_SCHEDULED(int, sched_getcpu, () noexcept, (), current_cpu(self))
RINGSIDE_SCHEDULED(int, sched_getaffinity, (pid_t id, std::size_t bytes, cpu_set_t* set) noexcept, (id, bytes, set),
                   by_errno(get_affinity(thread_of(id), bytes, set)))
RINGSIDE_SCHEDULED(int, sched_setaffinity, (pid_t id, std::size_t bytes, const cpu_set_t* set) noexcept, (id, bytes, set),
                   by_errno(set_affinity(thread_of(id), bytes, set)))
RINGSIDE_SCHEDULED(int, pthread_getaffinity_np, (pthread_t handle, std::size_t bytes, cpu_set_t* set) noexcept,
                   (handle, bytes, set), get_affinity(thread_with(handle), bytes, set))
RINGSIDE_SCHEDULED(int, pthread_setaffinity_np, (pthread_t handle, std::size_t bytes, const cpu_set_t* set) noexcept,
                   (handle, bytes, set), set_affinity(thread_with(handle), bytes, set))
RINGSIDE_SCHEDULED(int, sched_getscheduler, (pid_t id) noexcept, (id),
                   as_the_program_set_it(RINGSIDE_REAL(sched_getscheduler)(id)))
RINGSIDE_SCHEDULED(int, pthread_getschedparam, (pthread_t handle, int* policy, sched_param* parameters) noexcept,
                   (handle, policy, parameters), get_policy(handle, policy, parameters))
// clang-format on
