#include "explore/run/memory/hidden_accesses.hpp"

#include <bit>
#include <utility>

#include "explore/run/memory/shadow.hpp"

namespace ringside::explorer {
namespace {

constexpr std::size_t kLargestListedAccess = 4096;
constexpr std::size_t kMostCandidates = 1'000'000;
/// Stands for every address, in an access that is too large to list by granule.
constexpr Address kAnywhere = 0;

std::uint64_t hash_of(const View& view, std::uint64_t hash) {
  for (const std::uint64_t word : std::bit_cast<std::array<std::uint64_t, sizeof(View) / 8>>(view)) {
    if (word != 0) hash = (hash ^ hash >> 29 ^ word) * 0x9E37'79B9'7F4A'7C15;
    ++hash;
  }
  return hash;
}

}  // namespace

void HiddenAccesses::start_over() {
  if (!candidates_.empty()) recently_noted_.fill(0);
  candidates_.clear();
  is_one_shard_ = has_learned_ = false;
}

void HiddenAccesses::add(RaceCandidate& candidate, Indices hidden, Indices unordered) {
  const bool is_newly_unordered = (unordered & ~candidate.unordered) != 0;
  if ((hidden & ~candidate.hidden) != 0 || is_newly_unordered) ++gathered_;
  has_learned_ |= is_one_shard_ && (candidate.hidden == 0 ? hidden != 0 : is_newly_unordered);
  candidate.hidden |= hidden;
  candidate.unordered |= unordered;
  if ((candidate.hidden & candidate.unordered) != 0) has_learned_ |= loops_to_keep_.insert(candidate.loop).second;
}

void HiddenAccesses::note_hidden(Range range, Conflict kind, ThreadNumber thread, int index, Address loop) {
  const auto add_at = [&](Address granule) {
    for (int conflict = 0; conflict <= static_cast<int>(kind); ++conflict) {
      RaceCandidate& candidate = candidate_at(granule, static_cast<Conflict>(conflict), thread);
      candidate.loop = loop;
      add(candidate, Indices{1} << index % 64, 0);
    }
  };
  add_at(kAnywhere);
  for (Address granule = Shadow::granule_of(range.begin); granule < range.end; granule += Shadow::kGranule)
    add_at(granule);
}

void HiddenAccesses::note_unordered(Range range, Conflict conflict, const View& porf, const View& happens_before) {
  const std::uint64_t seed = (range.begin * 4 + static_cast<Address>(conflict)) ^ range.size() << 48;
  const std::uint64_t hash = hash_of(porf, hash_of(happens_before, seed));
  if (std::exchange(recently_noted_[hash >> 54], hash) == hash) return;
  if (range.size() > kLargestListedAccess || candidates_.size() > kMostCandidates) range = {kAnywhere, kAnywhere + 1};
  for (ThreadNumber thread = 0; thread < kMaxThreads; ++thread) {
    const int count = porf.counts[thread] - happens_before.counts[thread];
    if (count <= 0) continue;
    const Indices indices =
        count >= 64 ? ~Indices{0} : std::rotl((Indices{1} << count) - 1, happens_before.counts[thread]);
    for (Address granule = Shadow::granule_of(range.begin); granule < range.end; granule += Shadow::kGranule)
      add(candidate_at(granule, conflict, thread), 0, indices);
  }
}

}  // namespace ringside::explorer
