// The bodies that `ringside-explore` runs. Each is plain C++, written as a user would write it.
#pragma once

#include <array>
#include <atomic>
#include <thread>
#include <vector>

#include <ringside/explore.hpp>

namespace ringside::scenarios {

using Checks = std::vector<NamedCheck>;
using Verdict = ExploreResult::Verdict;

inline constexpr std::memory_order kRelaxed = std::memory_order_relaxed;
inline constexpr std::memory_order kAcquire = std::memory_order_acquire;
inline constexpr std::memory_order kRelease = std::memory_order_release;
inline constexpr std::memory_order kAcqRel = std::memory_order_acq_rel;
inline constexpr std::memory_order kSeqCst = std::memory_order_seq_cst;

/// Runs each on a thread of its own, and joins them.
template <typename... Work>
void in_parallel(Work... work) {
  for (std::thread& thread : std::array{std::thread(work)...}) thread.join();
}

/// A body that is right, and the same with one fault planted, which must get the verdict.
template <typename Right, typename Wrong>
void add_pair(Checks& checks, const std::string& name, const std::string& what, Right right, const std::string& fault,
              Wrong wrong, Verdict verdict) {
  checks.push_back({name, what, right});
  checks.push_back({name + "-wrong", fault, wrong, {}, verdict});
}

void add_ring_checks(Checks& checks);
void add_capture_checks(Checks& checks);
void add_name_checks(Checks& checks);
void add_spin_checks(Checks& checks);
void add_mutual_exclusion_checks(Checks& checks);
void add_lock_free_checks(Checks& checks);
void add_blocking_checks(Checks& checks);
void add_scale_checks(Checks& checks);
void add_moodycamel_check(Checks& checks);

/// Answers each litmus program of the file with a line of JSON. Returns the exit status.
int run_litmus_file(const std::string& path);

}  // namespace ringside::scenarios
