#include "explore/run/memory/accepted_races.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "explore/run/memory/check_layout.hpp"
#include "explore/run/name_patterns.hpp"
#include "symbols/process_symbols.hpp"

namespace ringside::explorer {
namespace {

/// A plain access can tear into words, and no further. An atomic one stays whole.
std::size_t piece_size_of(const TracePoint& access) {
  return access.plain_site == 0 ? access.size : std::bit_floor(std::min<std::size_t>(access.size, 8));
}

}  // namespace

void AcceptedRaces::begin_search(std::vector<std::string> patterns, Sites sites) {
  std::erase(patterns, "");
  for (std::string& pattern : patterns) pattern.insert(0, 1, '*') += '*';
  // Matching reads debug information, and a linearizability check makes thousands of searches.
  if (patterns != patterns_) matched_.clear();
  patterns_ = std::move(patterns);
  sites_ = std::move(sites);
  has_sites_ = !sites_.empty();
  has_annotations_ = false;
}

bool AcceptedRaces::matches(const CallSite& site, Address address) const {
  if (patterns_.empty()) return false;
  symbols::ProcessSymbols& symbols = symbols::ProcessSymbols::instance();
  std::vector<std::string> names = symbols.user_names(site);
  if (check_layout.has_global(address)) names.push_back(symbols.variable_at(address, {}).value_or(""));
  return std::ranges::any_of(names, [&](const std::string& name) { return matches_any(patterns_, name); });
}

bool AcceptedRaces::learn(const TracePoint& one, const TracePoint& other) {
  const auto is_accepting = [&](const TracePoint& access) {
    return access.is_annotated || matches(access.frames, access.address);
  };
  if (one.size == 0 || other.size == 0 || (!is_accepting(one) && !is_accepting(other))) return false;
  const bool has_atomic = one.plain_site == 0 || other.plain_site == 0;
  const std::size_t piece = has_atomic ? piece_size_of(one.plain_site == 0 ? one : other)
                                       : std::min(piece_size_of(one), piece_size_of(other));
  if (piece > sizeof(Value)) return false;
  bool has_changed = false;
  for (const Address site : {one.plain_site, other.plain_site})
    has_changed |= site != 0 && sites_.try_emplace(site, static_cast<std::uint8_t>(piece)).second;
  has_sites_ = !sites_.empty();
  return has_changed;
}

bool AcceptedRaces::is_annotated(const Thread& thread, Range range, bool writes) const {
  const auto overlaps = [&](Range benign) { return benign.overlaps(range); };
  return (writes ? thread.ignored_writes : thread.ignored_reads) > 0 || std::ranges::any_of(benign_, overlaps) ||
         std::ranges::any_of(benign_in_body_, overlaps);
}

bool AcceptedRaces::accepts(const Thread& thread, Address caller, Range range, bool writes) {
  if (is_annotated(thread, range, writes)) return true;
  if (patterns_.empty()) return false;
  const CallSite& site = call_site(thread, caller);
  const Address global = check_layout.has_global(range.begin) ? range.begin : 0;
  const auto [entry, is_new] = matched_.try_emplace({&site, global});
  if (is_new) entry->second = matches(site, global);
  return entry->second;
}

}  // namespace ringside::explorer
