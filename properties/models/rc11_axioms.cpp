#include "models/rc11_axioms.hpp"

#include <array>
#include <bit>
#include <functional>

namespace ringside::models {
namespace {

using Event = GraphEvent;
using enum GraphEvent::Type;
constexpr int kMostEvents = 64;

struct Relation {
  std::array<EventSet, kMostEvents> rows{};

  [[nodiscard]] bool has(int from, int to) const { return (rows[from] >> to & 1) != 0; }

  friend Relation operator|(Relation left, const Relation& right) {
    for (int from = 0; from < kMostEvents; ++from) left.rows[from] |= right.rows[from];
    return left;
  }
  friend Relation operator&(Relation left, const Relation& right) {
    for (int from = 0; from < kMostEvents; ++from) left.rows[from] &= right.rows[from];
    return left;
  }
  /// Composition.
  friend Relation operator*(const Relation& left, const Relation& right) {
    Relation result;
    for (int from = 0; from < kMostEvents; ++from) {
      for (EventSet via = left.rows[from]; via != 0; via &= via - 1)
        result.rows[from] |= right.rows[std::countr_zero(via)];
    }
    return result;
  }

  [[nodiscard]] Relation closure() const {
    const Relation longer = *this | *this * *this;
    return longer.rows == rows ? longer : longer.closure();
  }

  [[nodiscard]] bool is_irreflexive() const {
    for (int event = 0; event < kMostEvents; ++event) {
      if (has(event, event)) return false;
    }
    return true;
  }
};

bool is_plain(const Event& event) { return event.type == plain_read || event.type == plain_write; }

bool same_place(const Event& from, const Event& to) {
  return from.location >= 0 && from.location == to.location && is_plain(from) == is_plain(to);
}

class Judge {
 public:
  explicit Judge(const ExecutionGraph& graph) : graph_(graph) {
    for (int id = 0; id < std::ssize(graph); ++id) {
      if (graph[id].type != absent) present_.push_back(id);
    }
  }

  [[nodiscard]] Judgement judge() const {
    const Relation id = only([](const Event&) { return true; });
    const Relation po = pairs(
        [](const Event& from, const Event& to) { return from.thread >= 0 && from.thread == to.thread && &from < &to; });
    const Relation rf =
        pairs([&](const Event& from, const Event& to) { return to.type == read && &graph_[to.source] == &from; });
    const Relation co = pairs([&](const Event& from, const Event& to) {
      return from.type == write && to.type == write && same_place(from, to) && from.rank < to.rank;
    });
    const Relation fr =
        pairs([&](const Event& from, const Event& to) { return from.type == read && &graph_[from.source] == &to; }) *
        co;
    const Relation rmw = pairs(
        [](const Event& from, const Event& to) { return from.type == read && from.is_update && &from + 1 == &to; });
    if (!(po | rf).closure().is_irreflexive() || (rmw & fr * co).rows != Relation{}.rows)
      return Judgement::inconsistent;

    const Relation fences = only([](const Event& event) { return event.type == fence; });
    const Relation releasing =
        only([](const Event& event) { return event.type != read && event.order >= std::memory_order_release; });
    const Relation acquiring = only([](const Event& event) {
      return event.type != write && event.order != std::memory_order_relaxed &&
             event.order != std::memory_order_release;
    });
    const Relation sw =
        releasing * (id | fences * po) * (id | (rf * rmw).closure()) * rf * (id | po * fences) * acquiring;
    const Relation calls =
        pairs([&](const Event& from, const Event& to) { return (to.after >> (&from - graph_.data()) & 1) != 0; });
    const Relation hb = (po | sw | calls).closure();
    const Relation eco = (rf | co | fr).closure();
    if (!(hb * (id | eco)).is_irreflexive()) return Judgement::inconsistent;

    const Relation sc = only([](const Event& event) { return event.order == std::memory_order_seq_cst; });
    // A compiler may move or remove a plain access, so one does not separate two accesses to the same atomic.
    const Relation atomic = only(std::not_fn(is_plain));
    const Relation po_elsewhere = atomic * (po & pairs(std::not_fn(same_place))) * atomic;
    const Relation scb = po | po_elsewhere * hb * po_elsewhere | (hb & pairs(same_place)) | co | fr;
    const Relation psc = (sc | (sc & fences) * hb) * scb * (sc | hb * (sc & fences)) |
                         (sc & fences) * (hb | hb * eco * hb) * (sc & fences);
    if (!psc.closure().is_irreflexive()) return Judgement::inconsistent;
    return has_race(hb) ? Judgement::racy : Judgement::consistent;
  }

 private:
  [[nodiscard]] bool has_race(const Relation& hb) const {
    for (const int one : present_) {
      for (const int other : present_) {
        const bool conflict = one != other && graph_[one].type == plain_write && same_place(graph_[one], graph_[other]);
        if (conflict && !hb.has(one, other) && !hb.has(other, one)) return true;
      }
    }
    return false;
  }

  template <typename Test>
  [[nodiscard]] Relation pairs(Test test) const {
    Relation relation;
    for (const int from : present_) {
      for (const int to : present_) relation.rows[from] |= EventSet{test(graph_[from], graph_[to])} << to;
    }
    return relation;
  }

  template <typename Test>
  [[nodiscard]] Relation only(Test test) const {
    return pairs([&](const Event& from, const Event& to) { return &from == &to && test(from); });
  }

  const ExecutionGraph& graph_;
  std::vector<int> present_;
};

}  // namespace

Judgement judge_rc11(const ExecutionGraph& graph) { return Judge(graph).judge(); }

}  // namespace ringside::models
