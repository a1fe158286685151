#include "explore/run/memory/hidden_accesses.hpp"

#include <bit>

#include "explore/run/memory/shadow.hpp"

namespace ringside::explorer {
namespace {

constexpr std::size_t kLargestListedChange = 4096;
constexpr std::size_t kMostListed = 1'000'000;

}  // namespace

void HiddenAccesses::start_over() {
  by_granule_and_thread_.clear();
  anywhere_.fill({});
  has_learned_ = false;
}

void HiddenAccesses::add(RaceCandidate& candidate, Indices hidden, Indices unordered) {
  if ((hidden & ~candidate.hidden) != 0 || (unordered & ~candidate.unordered) != 0) ++gathered_;
  candidate.hidden |= hidden;
  candidate.unordered |= unordered;
  if ((candidate.hidden & candidate.unordered) != 0) has_learned_ |= loops_to_keep_.insert(candidate.loop).second;
}

void HiddenAccesses::note_hidden(Range range, ThreadNumber thread, int index, Address loop) {
  const auto add_to = [&](RaceCandidate& candidate) {
    candidate.loop = loop;
    add(candidate, Indices{1} << index % 64, 0);
  };
  add_to(anywhere_[thread]);
  for (Address granule = Shadow::granule_of(range.begin); granule < range.end; granule += Shadow::kGranule)
    add_to(by_granule_and_thread_[word_for_thread(granule, thread)]);
}

void HiddenAccesses::note_change(Range range, const View& porf, const View& happens_before) {
  for (ThreadNumber thread = 0; thread < kMaxThreads; ++thread) {
    const int count = porf.counts[thread] - happens_before.counts[thread];
    if (count <= 0) continue;
    const Indices indices =
        count >= 64 ? ~Indices{0} : std::rotl((Indices{1} << count) - 1, happens_before.counts[thread]);
    if (range.size() > kLargestListedChange || by_granule_and_thread_.size() > kMostListed) {
      add(anywhere_[thread], 0, indices);
      continue;
    }
    for (Address granule = Shadow::granule_of(range.begin); granule < range.end; granule += Shadow::kGranule)
      add(by_granule_and_thread_[word_for_thread(granule, thread)], 0, indices);
  }
}

}  // namespace ringside::explorer
