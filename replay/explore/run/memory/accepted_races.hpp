// Races that the program accepts, by an annotation or a pattern.
//
// To go on past a race, the search must try each value that the racing read can get. So when an accepted race is found,
// both of its accesses become *racy sites*, and the search starts over. From then on those sites make relaxed atomic
// events. They are still plain to the race detector, which lets a pair pass only if one of the two accepts it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "explore/run/memory/shadow.hpp"
#include "explore/run/tracer.hpp"

namespace ringside::explorer {

class AcceptedRaces {
 public:
  /// For the address of each hook's call, the size of the events that its access is cut into.
  using Sites = std::unordered_map<Address, std::uint8_t>;

  void begin_search(std::vector<std::string> patterns, Sites sites);
  void begin_execution() { benign_in_body_.clear(); }

  /// Takes both accesses of a race. Returns true if that race is accepted, and the sites have changed.
  bool learn(const TracePoint& one, const TracePoint& other);
  /// For AnnotateBenignRace. A range that is marked outside a body stays marked in all later executions.
  void mark_benign(Range range, bool is_in_body) { (is_in_body ? benign_in_body_ : benign_).push_back(range); }
  void note_annotation() { has_annotations_ = true; }

  /// Whether any race could be accepted.
  [[nodiscard]] bool is_in_use() const { return has_annotations_ || !benign_.empty() || !patterns_.empty(); }
  [[nodiscard]] std::vector<Range>& benign_in_body() { return benign_in_body_; }
  [[nodiscard]] const Sites& sites() const { return sites_; }
  [[nodiscard]] bool has_sites() const { return has_sites_; }
  [[nodiscard]] bool is_annotated(const Thread& thread, Range range, bool writes) const;
  /// Whether the access that the calling fiber is making accepts its races.
  [[nodiscard]] bool accepts(const Thread& thread, Address caller, Range range, bool writes);

 private:
  [[nodiscard]] bool matches(const CallSite& site, Address address) const;

  std::vector<std::string> patterns_;
  Sites sites_;
  bool has_sites_ = false;
  bool has_annotations_ = false;
  std::vector<Range> benign_;
  std::vector<Range> benign_in_body_;
  std::map<std::tuple<const CallSite*, Address>, bool> matched_;
};

}  // namespace ringside::explorer
