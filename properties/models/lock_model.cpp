// Keeps a full snapshot of every thread after every event, and answers everything by scanning the snapshots.
#include <algorithm>
#include <functional>
#include <map>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "models/prediction.hpp"

namespace ringside::models {
namespace {

struct Person {
  std::optional<std::int64_t> wants_exclusive_since;
  std::optional<std::int64_t> wants_shared_since;
  int depth = 0;
  int shared_depth = 0;
  int releases_owed = 0;
  std::string_view state;

  [[nodiscard]] bool wants() const { return wants_exclusive_since || wants_shared_since; }
};

bool owns(const Person& person) { return person.depth > 0; }
bool reads(const Person& person) { return person.shared_depth > 0; }
bool wants_exclusively(const Person& person) { return person.wants_exclusive_since.has_value(); }
bool wants_shared(const Person& person) { return person.wants_shared_since.has_value(); }
using Test = std::function<bool(const Person&)>;

struct Snapshot {
  std::int64_t time = 0;
  std::map<int, Person> people;

  [[nodiscard]] long count(const Test& test, std::optional<int> except = std::nullopt) const {
    return std::ranges::count_if(people,
                                 [&](const auto& entry) { return entry.first != except && test(entry.second); });
  }
  [[nodiscard]] Person of(int thread) const { return people.contains(thread) ? people.at(thread) : Person{}; }
};

std::string_view state_by_the_rules(const Snapshot& now, int thread) {
  const Person& person = now.people.at(thread);
  if (owns(person)) return now.count(&Person::wants, thread) > 0 ? "blocking" : "holding";
  if (person.state == "waiting" && person.wants() && !reads(person)) return "waiting";
  if (now.count(owns) > 0) return person.wants() ? "waiting" : "";
  if (reads(person)) return now.count(wants_exclusively) > 0 ? "blocking" : "holding";
  if (wants_exclusively(person) && now.count(reads) > 0) return "waiting";
  return "";
}

struct Stretch {
  std::string_view state;
  std::size_t from = 0;
  std::optional<std::size_t> to;

  [[nodiscard]] std::string text() const {
    return fmt::format("{}:{}..{}", state, from, to ? std::to_string(*to) : "");
  }
};

struct Record {
  std::int64_t wait_ns = 0;
  int waits = 0;
  std::optional<std::size_t> last_wait_or_obtain;
  std::map<std::size_t, int> marks;
};

class LockModel {
 public:
  LockModel(int lock, bool releases_late, Prediction& prediction)
      : name_(fmt::format("l{}", lock)), releases_late_(releases_late), prediction_(prediction) {}

  void apply(const PlacedStep& step) {
    if (step.verb != Verb::mark) apply_event(step);
    if (!step.site || (!is_wait_or_obtain(step.verb) && step.verb != Verb::mark)) return;
    const std::optional<std::size_t> event =
        records_.contains(step.thread) ? records_[step.thread].last_wait_or_obtain : std::nullopt;
    if (!event) return find(step, "orphan_mark");
    records_[step.thread].marks[*event] = *step.site;
    note("mark");
  }

  void expect(std::int64_t end) {
    std::int64_t lost = 0;
    bool contended = false;
    std::vector<std::int64_t> waits;
    std::vector<std::int64_t> holds;
    for (const auto& [thread, record] : records_) {
      const std::vector<Stretch> stretches = stretches_of(thread);
      add_lengths(thread, [](const Person& person) { return person.state == "waiting"; }, waits);
      add_lengths(
          thread, [](const Person& person) { return person.state == "holding" || person.state == "blocking"; }, holds);
      lost += lost_ns(thread, stretches, end);
      contended |= std::ranges::any_of(stretches, [](const Stretch& stretch) { return stretch.state != "holding"; });
      expect_thread(thread, record, stretches);
    }
    long max_waiters = 0;
    for (const Snapshot& snapshot : history_) max_waiters = std::max(max_waiters, snapshot.count(wants_exclusively));
    add(fmt::format(
        "lock {} contended={} lost_ns={} hold_ns={} wait_ns={} shared_hold_ns={} shared_wait_ns={} max_waiters={}",
        name_, contended ? "yes" : "no", lost, closed_ns(owns), closed_ns(wants_exclusively), closed_ns(reads),
        closed_ns(wants_shared), max_waiters));
    add(fmt::format("waits {} {}", name_, spread(waits)));
    add(fmt::format("holds {} {}", name_, spread(holds)));
    if (contended) note("contention");
    for (const std::size_t event : probed_events()) {
      expect_owner(history_[event].time - 1);
      expect_owner(history_[event].time);
    }
  }

 private:
  void add(const std::string& statement) { prediction_.expectations += "expect " + statement + '\n'; }
  void note(const char* phenomenon) { prediction_.phenomena.insert(phenomenon); }
  void find(const PlacedStep& step, const char* kind) { prediction_.findings.push_back({step.place, kind}); }

  void end_wait(const Step& step, std::optional<std::int64_t>& since) {
    if (!since) return;
    records_[step.thread].wait_ns += step.time - *since;
    ++records_[step.thread].waits;
    since.reset();
  }

  void apply_event(const PlacedStep& step) {
    Snapshot now = history_.empty() ? Snapshot{} : history_.back();
    now.time = step.time;
    Person& sender = now.people[step.thread];
    Record& record = records_[step.thread];
    if (is_wait_or_obtain(step.verb)) record.last_wait_or_obtain = history_.size();
    const bool excluded =
        now.count(owns, step.thread) > 0 || (step.verb == Verb::obtain && now.count(reads, step.thread) > 0);
    if (excluded && (step.verb == Verb::obtain || step.verb == Verb::obtain_shared)) {
      releases_late_ ? note("late release") : find(step, "overlap");
    }
    switch (step.verb) {
      case Verb::wait: sender.wants_exclusive_since = step.time; break;
      case Verb::wait_shared: sender.wants_shared_since = step.time; break;
      case Verb::obtain: obtain(step, now); break;
      case Verb::obtain_shared:
        end_wait(step, sender.wants_shared_since);
        ++sender.shared_depth;
        break;
      case Verb::release: release(step, now); break;
      case Verb::release_shared:
        if (!reads(sender)) find(step, "unmatched_release");
        sender.shared_depth = std::max(0, sender.shared_depth - 1);
        break;
      default:
        if (sender.state == "waiting") note("timeout");
        end_wait(step, sender.wants_exclusive_since);
        end_wait(step, sender.wants_shared_since);
    }
    for (auto& [thread, person] : now.people) person.state = state_by_the_rules(now, thread);
    if (now.count(reads) > 1) note("several readers");
    if (now.count(owns) + now.count(reads) == 0 &&
        now.count([](const Person& person) { return person.state == "waiting"; }) > 1) {
      note("hand-off");
    }
    for (const auto& [thread, person] : now.people) {
      prediction_.standings[step.place][thread] = {owns(person), reads(person), wants_exclusively(person),
                                                   wants_shared(person)};
    }
    history_.push_back(now);
  }

  void obtain(const Step& step, Snapshot& now) {
    Person& sender = now.people[step.thread];
    if (!wants_exclusively(sender)) note("try-lock");
    if (owns(sender)) note("recursion");
    if (reads(sender)) note("upgrade");
    end_wait(step, sender.wants_exclusive_since);
    for (auto& [thread, other] : now.people) {
      if (thread != step.thread && owns(other)) other.releases_owed = std::exchange(other.depth, 0);
    }
    sender.releases_owed = 0;
    ++sender.depth;
  }

  void release(const PlacedStep& step, Snapshot& now) {
    Person& sender = now.people[step.thread];
    if (sender.releases_owed > 0) {
      --sender.releases_owed;
      return;
    }
    if (!owns(sender)) find(step, now.count(owns) == 0 ? "unmatched_release" : "foreign_release");
    for (auto& [thread, person] : now.people) person.depth = std::max(0, person.depth - 1);
  }

  [[nodiscard]] std::vector<Stretch> stretches_of(int thread) const {
    const auto shape = [](const Person& person) {
      return std::tuple(person.state, wants_exclusively(person), wants_shared(person), reads(person), owns(person));
    };
    std::vector<Stretch> stretches;
    Person before;
    for (std::size_t event = 0; event < history_.size(); ++event) {
      const Person after = history_[event].of(thread);
      if (shape(before) != shape(after) && !before.state.empty()) stretches.back().to = event;
      if (shape(before) != shape(after) && !after.state.empty())
        stretches.push_back({after.state, event, std::nullopt});
      before = after;
    }
    return stretches;
  }

  void add_lengths(int thread, const Test& test, std::vector<std::int64_t>& lengths) const {
    std::optional<std::int64_t> since;
    for (const Snapshot& snapshot : history_) {
      if (test(snapshot.of(thread)) == since.has_value()) continue;
      if (since) lengths.push_back(snapshot.time - *since);
      since = since ? std::nullopt : std::optional(snapshot.time);
    }
  }

  static std::string spread(std::vector<std::int64_t> lengths) {
    std::ranges::sort(lengths);
    const auto covering = [&](std::size_t percent) -> std::int64_t {
      for (std::size_t count = 1; count <= lengths.size(); ++count) {
        if (count * 100 >= lengths.size() * percent) return lengths[count - 1];
      }
      return 0;
    };
    return fmt::format("count={} median_ns={} p99_ns={} max_ns={}", lengths.size(), covering(50), covering(99),
                       covering(100));
  }

  [[nodiscard]] std::int64_t closed_ns(const Test& test) const {
    std::int64_t total = 0;
    std::int64_t pending = 0;
    for (std::size_t event = 1; event < history_.size(); ++event) {
      if (history_[event - 1].count(test) > 0) pending += history_[event].time - history_[event - 1].time;
      if (history_[event].count(test) == 0) total += std::exchange(pending, 0);
    }
    return total;
  }

  [[nodiscard]] std::int64_t lost_ns(int thread, const std::vector<Stretch>& stretches, std::int64_t end) const {
    const Person last = history_.back().of(thread);
    std::int64_t lost = 0;
    std::int64_t unfinished_since =
        std::min(last.wants_exclusive_since.value_or(end), last.wants_shared_since.value_or(end));
    for (const Stretch& stretch : stretches) {
      if (stretch.state == "waiting")
        lost += (stretch.to ? history_[*stretch.to].time : end) - history_[stretch.from].time;
      unfinished_since = std::max(unfinished_since, history_[stretch.to.value_or(stretch.from)].time);
    }
    return last.state == "waiting" ? lost : lost + end - unfinished_since;
  }

  /// Queries are put at a few events spread over the history.
  [[nodiscard]] std::set<std::size_t> probed_events() const {
    if (history_.empty()) return {};
    return {0, history_.size() / 3, history_.size() * 3 / 4, history_.size() - 1};
  }

  void expect_owner(std::int64_t time) {
    std::string answer = "thread=none depth=0";
    for (const Snapshot& snapshot : history_) {
      if (snapshot.time > time) break;
      const auto owner = std::ranges::find_if(snapshot.people, [](const auto& entry) { return owns(entry.second); });
      answer = owner == snapshot.people.end() ? "thread=none depth=0"
                                              : fmt::format("thread={} depth={}", owner->first, owner->second.depth);
    }
    add(fmt::format("owner {} {} {}", name_, time, answer));
  }

  static std::vector<std::string> texts(const std::vector<Stretch>& stretches,
                                        const std::function<bool(const Stretch&)>& keep) {
    std::vector<std::string> kept;
    for (const Stretch& stretch : stretches) {
      if (keep(stretch)) kept.push_back(stretch.text());
    }
    return kept;
  }

  static std::vector<std::string> marks_from(const Record& record, std::size_t first_event) {
    std::vector<std::string> marks;
    for (const auto& [event, site] : record.marks) {
      if (event >= first_event) marks.push_back(fmt::format("{}@a.cpp:{}", event, site));
    }
    return marks;
  }

  void expect_thread(int thread, const Record& record, const std::vector<Stretch>& stretches) {
    add(fmt::format("lock {} {} wait_ns={} waits={} segments={} marks={}", name_, thread, record.wait_ns, record.waits,
                    listed(texts(stretches, [](const Stretch&) { return true; })), listed(marks_from(record, 0))));
    if (stretches.size() > 128) note("long history");
    const auto first = [](const std::vector<std::string>& items) { return items.empty() ? "none" : items.front(); };
    std::int64_t from = history_.front().time;
    for (const std::size_t event : probed_events()) {
      const auto next = [&](std::string_view state) {
        return first(
            texts(stretches, [&](const Stretch& stretch) { return stretch.state == state && stretch.from >= event; }));
      };
      add(fmt::format("next {} {} {} blocking={} waiting={} marks={}", name_, thread, event, next("blocking"),
                      next("waiting"), first(marks_from(record, event))));
      const std::int64_t to = history_[event].time;
      add(fmt::format("between {} {} {} {} segments={}", name_, thread, from, to,
                      listed(texts(stretches, [&](const Stretch& stretch) {
                        return history_[stretch.from].time <= to && (!stretch.to || history_[*stretch.to].time >= from);
                      }))));
      from = to;
    }
  }

  std::string name_;
  bool releases_late_;
  Prediction& prediction_;
  std::vector<Snapshot> history_;
  std::map<int, Record> records_;
};

}  // namespace

void predict_lock(int lock, bool releases_late, const std::vector<PlacedStep>& steps, std::int64_t end,
                  Prediction& prediction) {
  LockModel model(lock, releases_late, prediction);
  for (const PlacedStep& step : steps) model.apply(step);
  model.expect(end);
}

}  // namespace ringside::models
