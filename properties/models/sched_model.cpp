// Lists each CPU's switches, pairs neighbours into runs, and then compares every run with every other.
#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

#include <fmt/format.h>

#include "models/prediction.hpp"

namespace ringside::models {
namespace {

constexpr std::int64_t kNever = std::numeric_limits<std::int64_t>::max();

struct Span {
  std::int64_t from = 0;
  std::int64_t to = kNever;

  [[nodiscard]] std::int64_t shared_with(Span other) const {
    return std::max<std::int64_t>(0, std::min(to, other.to) - std::max(from, other.from));
  }
};

struct Stay {
  Span span;
  int cpu = 0;
  std::string reason;
  std::size_t place = 0;
  bool dropped = false;
};

struct Life {
  std::vector<Stay> stays;
  std::vector<std::int64_t> left_without_entering;
  std::vector<Stay> waits;
};

struct ScopeSums {
  int count = 0;
  int open = 0;
  std::int64_t total = 0;
  std::int64_t self = 0;
  std::map<std::string, std::pair<std::int64_t, int>> off_cpu;
};

class SchedModel {
 public:
  SchedModel(const std::vector<PlacedStep>& steps, Prediction& prediction) : steps_(steps), prediction_(prediction) {}

  void run() {
    std::set<int> cpus;
    for (const PlacedStep& step : steps_) {
      if (step.verb == Verb::switch_to || step.verb == Verb::lost) cpus.insert(step.cpu);
    }
    for (const int cpu : cpus) follow_cpu(cpu);
    lives_.erase(0);
    for (auto& [thread, life] : lives_) settle(life);
    expect_threads();
    expect_scopes();
    expect_fibers();
  }

 private:
  void add(const std::string& statement) { prediction_.expectations += "expect " + statement + '\n'; }
  void note(const char* phenomenon) { prediction_.phenomena.insert(phenomenon); }

  void follow_cpu(int cpu) {
    std::vector<Step> taken;
    std::optional<int> occupant;
    for (const PlacedStep& step : steps_) {
      if (step.cpu != cpu || (step.verb != Verb::switch_to && step.verb != Verb::lost)) continue;
      if (step.verb == Verb::lost) {
        note("lost marker");
        gaps_.push_back({taken.empty() ? std::numeric_limits<std::int64_t>::min() : taken.back().time, step.time});
      } else if (std::ranges::count(taken, static_cast<const Step&>(step)) != 0 &&
                 (taken.back() == step || taken.back().subject != step.thread)) {
        note("repeated switch");
        continue;
      }
      const bool continues = step.verb == Verb::switch_to && occupant == step.thread;
      if (step.verb == Verb::lost || (occupant && !continues))
        prediction_.findings.push_back({step.place, "lost_switch"});
      if (occupant && !continues && step.verb != Verb::lost)
        broken_links_[cpu].push_back({taken.back().time, step.time});
      if (occupant) {
        Stay& stay = lives_[*occupant].stays.back();
        stay = continues ? Stay{{stay.span.from, step.time}, cpu, step.reason, stay.place}
                         : Stay{stay.span, cpu, "", stay.place, true};
      }
      occupant.reset();
      if (step.verb == Verb::lost) continue;
      if (!continues) lives_[step.thread].left_without_entering.push_back(step.time);
      occupant = step.subject;
      lives_[step.subject].stays.push_back({.span = {step.time}, .cpu = cpu, .place = step.place});
      taken.push_back(step);
    }
  }

  void settle(Life& life) {
    std::ranges::sort(life.stays, {}, [](const Stay& stay) {
      return std::tuple(stay.span.from, stay.span.to != stay.span.from, stay.place);
    });
    for (std::size_t index = 0; index + 1 < life.stays.size(); ++index) {
      Stay& stay = life.stays[index];
      const Stay& next = life.stays[index + 1];
      if (stay.span.to == next.span.from && stay.cpu != next.cpu) note("runs that touch");
      if (stay.dropped || stay.span.to <= next.span.from) continue;
      stay.dropped = true;
      note("runs that overlap");
      prediction_.findings.push_back({next.place, "lost_switch"});
    }
    for (std::size_t index = 0; index + 1 < life.stays.size(); ++index) {
      const Span wait{life.stays[index].span.to, life.stays[index + 1].span.from};
      const auto meets_wait = [&](Span gap) { return gap.from < wait.to && wait.from < gap.to; };
      const bool spoiled =
          life.stays[index].dropped || life.stays[index + 1].dropped ||
          std::ranges::any_of(life.left_without_entering,
                              [&](std::int64_t time) { return wait.from <= time && time <= wait.to; }) ||
          std::ranges::any_of(gaps_, meets_wait) ||
          std::ranges::any_of(broken_links_[life.stays[index].cpu], meets_wait) ||
          std::ranges::any_of(broken_links_[life.stays[index + 1].cpu], meets_wait);
      if (!spoiled) life.waits.push_back({.span = wait, .reason = life.stays[index].reason});
    }
    std::erase_if(life.stays, [](const Stay& stay) { return stay.dropped; });
  }

  void expect_threads() {
    int closed_runs = 0;
    std::int64_t run_ns = 0;
    for (const auto& [thread, life] : lives_) {
      std::vector<std::string> runs;
      std::vector<std::string> waits;
      waits.reserve(life.waits.size());
      for (const Stay& stay : life.stays) {
        runs.push_back(fmt::format("cpu{}:{}..", stay.cpu, stay.span.from));
        if (stay.span.to == kNever) continue;
        runs.back() += fmt::format("{}:{}", stay.span.to, stay.reason);
        ++closed_runs;
        run_ns += stay.span.to - stay.span.from;
      }
      for (const Stay& wait : life.waits)
        waits.push_back(fmt::format("{}:{}..{}", wait.reason, wait.span.from, wait.span.to));
      add(fmt::format("thread {} runs={} waits={}", thread, listed(runs), listed(waits)));
    }
    std::multiset<int> cpu_of_each_switch;
    for (const Step& step : steps_) {
      if (step.verb == Verb::switch_to) cpu_of_each_switch.insert(step.cpu);
    }
    if (cpu_of_each_switch.empty()) return;
    add(fmt::format("sched switches={} cpus={} runs={} run_ns={}", cpu_of_each_switch.size(),
                    std::set<int>(cpu_of_each_switch.begin(), cpu_of_each_switch.end()).size(), closed_runs, run_ns));
  }

  void add_scope(int thread, Span span, ScopeSums& sums) {
    --sums.open;
    ++sums.count;
    sums.total += span.to - span.from;
    if (!lives_.contains(thread)) return;
    for (const Stay& wait : lives_[thread].waits) {
      if (wait.span.shared_with(span) == 0) continue;
      sums.off_cpu[wait.reason].first += wait.span.shared_with(span);
      ++sums.off_cpu[wait.reason].second;
      note(wait.span.from < span.from || wait.span.to > span.to ? "wait across a scope's edge" : "wait inside a scope");
    }
  }

  void expect_scopes() {
    std::map<int, ScopeSums> scopes;
    std::map<int, std::vector<std::pair<Step, std::int64_t>>> open_with_children_ns;
    for (const PlacedStep& step : steps_) {
      std::vector<std::pair<Step, std::int64_t>>& stack = open_with_children_ns[step.thread];
      if (step.verb == Verb::begin) {
        stack.emplace_back(step, 0);
        ++scopes[step.subject].open;
      } else if (step.verb == Verb::end && stack.empty()) {
        prediction_.findings.push_back({step.place, "unmatched_end"});
      } else if (step.verb == Verb::end) {
        const auto [begun, children_ns] = stack.back();
        stack.pop_back();
        add_scope(step.thread, {begun.time, step.time}, scopes[begun.subject]);
        scopes[begun.subject].self += step.time - begun.time - children_ns;
        if (children_ns != 0) note("nested scopes");
        if (!stack.empty()) stack.back().second += step.time - begun.time;
      }
    }
    for (auto& [scope, sums] : scopes) {
      std::vector<std::string> parts;
      for (const std::string reason : {"preempted", "sleep", "io", "stopped", "exited", "unknown"}) {
        if (sums.off_cpu.contains(reason))
          parts.push_back(fmt::format("{}:{}ns/{}", reason, sums.off_cpu[reason].first, sums.off_cpu[reason].second));
      }
      add(fmt::format("scope s{} count={} open={} total_ns={} self_ns={} off_cpu={}", scope, sums.count, sums.open,
                      sums.total, sums.self, listed(parts)));
    }
  }

  [[nodiscard]] std::int64_t running_ns(int host, Span span) const {
    if (!lives_.contains(host)) return span.to - span.from;
    std::int64_t total = 0;
    for (const Stay& stay : lives_.at(host).stays) total += stay.span.shared_with(span);
    return total;
  }

  void expect_fibers() {
    std::map<int, std::pair<std::int64_t, std::int64_t>> attached_and_running;
    std::map<int, Step> attachments;
    for (const PlacedStep& step : steps_) {
      if (step.verb != Verb::attach && step.verb != Verb::detach) continue;
      auto& [attached, running] = attached_and_running[step.subject];
      const bool ends_one = attachments.contains(step.subject) &&
                            (step.verb == Verb::attach || attachments[step.subject].thread == step.thread);
      if (ends_one == (step.verb == Verb::attach)) prediction_.findings.push_back({step.place, "unmatched_fiber"});
      if (ends_one) {
        const Step attachment = attachments.extract(step.subject).mapped();
        attached += step.time - attachment.time;
        running += running_ns(attachment.thread, {attachment.time, step.time});
        if (running != 0 && running != attached) note("fiber whose host waited");
      }
      if (step.verb == Verb::attach) attachments[step.subject] = step;
    }
    for (const auto& [fiber, sums] : attached_and_running)
      add(fmt::format("fiber f{} attached_ns={} run_ns={}", fiber, sums.first, sums.second));
  }

  const std::vector<PlacedStep>& steps_;
  Prediction& prediction_;
  std::map<int, Life> lives_;
  std::vector<Span> gaps_;
  std::map<int, std::vector<Span>> broken_links_;
};

}  // namespace

void predict_schedule(const std::vector<PlacedStep>& steps, Prediction& prediction) {
  SchedModel(steps, prediction).run();
}

}  // namespace ringside::models
