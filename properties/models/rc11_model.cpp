#include "models/rc11_model.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

namespace ringside::models {
namespace {

using Kind = LitmusOperation::Kind;
constexpr int kMostEvents = 32;

struct Relation {
  std::array<std::uint32_t, kMostEvents> rows{};

  [[nodiscard]] bool has(int from, int to) const { return (rows[from] >> to & 1) != 0; }
  void add(int from, int to) { rows[from] |= 1U << to; }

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
      for (int via = 0; left.rows[from] >> via != 0 && via < kMostEvents - 1; ++via)
        result.rows[from] |= left.has(from, via) ? right.rows[via] : 0;
    }
    return result;
  }

  [[nodiscard]] Relation closure() const {
    Relation result = *this;
    for (int via = 0; via < kMostEvents; ++via) {
      for (int from = 0; from < kMostEvents; ++from) result.rows[from] |= result.has(from, via) ? result.rows[via] : 0;
    }
    return result;
  }

  [[nodiscard]] bool is_irreflexive() const {
    for (int event = 0; event < kMostEvents; ++event) {
      if (has(event, event)) return false;
    }
    return true;
  }
};

struct Event {
  enum class Type : std::uint8_t { read, write, fence };
  Type type{};
  int thread = -1;  ///< -1 for an initial write.
  std::optional<std::size_t> location;
  std::memory_order order = std::memory_order_relaxed;
  const LitmusOperation* operation = nullptr;
  bool is_update = false;  ///< Either half of a read-modify-write.
  int source = 0;
  int rank = 0;
};

class Enumerator {
 public:
  explicit Enumerator(const LitmusProgram& program) : program_(program) {}

  /// Bit n of `failures` says whether the nth compare-exchange fails.
  void run(std::uint32_t failures, AllowedExecutions& allowed) {
    events_.clear();
    for (std::size_t location = 0; location < program_.locations; ++location)
      events_.push_back({Event::Type::write, -1, location});
    for (int thread = 0; thread < std::ssize(program_.threads); ++thread) {
      for (const LitmusOperation& operation : program_.threads[thread]) {
        const bool fails = operation.kind == Kind::cas && (std::exchange(failures, failures >> 1) & 1) != 0;
        const bool updates = operation.is_read_modify_write() && !fails;
        Event event{Event::Type::fence, thread, std::nullopt, fails ? operation.failure_order : operation.order,
                    &operation,         updates};
        if (operation.kind != Kind::fence)
          event = {operation.kind == Kind::store ? Event::Type::write : Event::Type::read,
                   thread,
                   operation.location,
                   event.order,
                   &operation,
                   updates};
        events_.push_back(event);
        if (updates) events_.emplace_back(event).type = Event::Type::write;
      }
    }
    order_writes(0, allowed);
  }

 private:
  [[nodiscard]] int size() const { return static_cast<int>(events_.size()); }

  [[nodiscard]] std::vector<int> writes_to(std::optional<std::size_t> location) const {
    std::vector<int> writes;
    for (int id = 0; id < size(); ++id) {
      if (events_[id].type == Event::Type::write && events_[id].location == location) writes.push_back(id);
    }
    return writes;
  }

  void order_writes(std::size_t location, AllowedExecutions& allowed) {
    if (location == program_.locations) return choose_sources(0, allowed);
    std::vector<int> writes = writes_to(location);
    do {
      for (int rank = 0; rank < std::ssize(writes); ++rank) events_[writes[rank]].rank = rank;
      order_writes(location + 1, allowed);
    } while (std::next_permutation(writes.begin() + 1, writes.end()));
  }

  void choose_sources(int id, AllowedExecutions& allowed) {
    if (id == size()) return judge(allowed);
    Event& event = events_[id];
    if (event.type != Event::Type::read) return choose_sources(id + 1, allowed);
    for (const int write : writes_to(event.location)) {
      event.source = write;
      const bool is_atomic = !event.is_update || events_[write].rank + 1 == events_[id + 1].rank;
      if (is_atomic) choose_sources(id + 1, allowed);
    }
  }

  template <typename Test>
  [[nodiscard]] Relation pairs(Test test) const {
    Relation relation;
    for (int from = 0; from < size(); ++from) {
      for (int to = 0; to < size(); ++to) {
        if (test(events_[from], events_[to])) relation.add(from, to);
      }
    }
    return relation;
  }

  template <typename Test>
  [[nodiscard]] Relation only(Test test) const {
    return pairs([&](const Event& from, const Event& to) { return &from == &to && test(from); });
  }

  [[nodiscard]] bool is_consistent() const {
    using enum Event::Type;
    const auto same_place = [](const Event& from, const Event& to) {
      return from.location && from.location == to.location;
    };
    const Relation id = only([](const Event&) { return true; });
    const Relation po = pairs(
        [](const Event& from, const Event& to) { return from.thread >= 0 && from.thread == to.thread && &from < &to; });
    const Relation rf =
        pairs([&](const Event& from, const Event& to) { return to.type == read && &events_[to.source] == &from; });
    if (!(po | rf).closure().is_irreflexive()) return false;

    const Relation co = pairs([&](const Event& from, const Event& to) {
      return from.type == write && to.type == write && same_place(from, to) && from.rank < to.rank;
    });
    const Relation fr =
        pairs([&](const Event& from, const Event& to) { return from.type == read && &events_[from.source] == &to; }) *
        co;
    const Relation rmw = pairs(
        [](const Event& from, const Event& to) { return from.type == read && from.is_update && &from + 1 == &to; });
    const Relation fences = only([](const Event& event) { return event.type == fence; });
    const Relation releasing =
        only([](const Event& event) { return event.type != read && event.order >= std::memory_order_release; });
    const Relation acquiring = only([](const Event& event) {
      return event.type != write && event.order != std::memory_order_relaxed &&
             event.order != std::memory_order_release;
    });
    const Relation sw =
        releasing * (id | fences * po) * (id | (rf * rmw).closure()) * rf * (id | po * fences) * acquiring;
    const Relation hb = (po | sw).closure();
    const Relation eco = (rf | co | fr).closure();
    if (!(hb * (id | eco)).is_irreflexive()) return false;

    const Relation sc = only([](const Event& event) { return event.order == std::memory_order_seq_cst; });
    const Relation po_elsewhere = po & pairs([&](const Event& from, const Event& to) { return !same_place(from, to); });
    const Relation scb = po | po_elsewhere * hb * po_elsewhere | (hb & pairs(same_place)) | co | fr;
    const Relation psc = (sc | (sc & fences) * hb) * scb * (sc | hb * (sc & fences)) |
                         (sc & fences) * (hb | hb * eco * hb) * (sc & fences);
    return psc.closure().is_irreflexive();
  }

  [[nodiscard]] std::int64_t value_of(int id) const {
    const Event& event = events_[id];
    if (event.type == Event::Type::read) return value_of(event.source);
    if (event.operation == nullptr) return 0;
    return event.operation->value + (event.operation->kind == Kind::fetch_add ? value_of(id - 1) : 0);
  }

  void judge(AllowedExecutions& allowed) const {
    LitmusOutcome outcome(program_.registers);
    for (int id = 0; id < size(); ++id) {
      const Event& event = events_[id];
      if (event.type != Event::Type::read) continue;
      if (event.operation->kind == Kind::cas && event.is_update != (value_of(id) == event.operation->expected)) return;
      outcome[event.operation->target] = value_of(id);
    }
    if (!is_consistent()) return;
    for (std::size_t location = 0; location < program_.locations; ++location) {
      outcome.push_back(value_of(std::ranges::max(writes_to(location), {}, [&](int id) { return events_[id].rank; })));
    }
    ++allowed.count;
    allowed.outcomes.insert(outcome);
  }

  const LitmusProgram& program_;
  std::vector<Event> events_;
};

}  // namespace

AllowedExecutions enumerate_rc11(const LitmusProgram& program) {
  std::int64_t compare_exchanges = 0;
  for (const std::vector<LitmusOperation>& thread : program.threads)
    compare_exchanges += std::ranges::count(thread, Kind::cas, &LitmusOperation::kind);
  AllowedExecutions allowed;
  for (std::uint32_t failures = 0; failures < 1U << compare_exchanges; ++failures)
    Enumerator(program).run(failures, allowed);
  return allowed;
}

}  // namespace ringside::models
