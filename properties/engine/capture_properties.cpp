// Real captures and threads through any sequence of starts, stops, scopes, locks and exits, against the model.
#include <unistd.h>

#include <deque>
#include <list>

#include <fmt/format.h>
#include <ringside/profiler.hpp>

#include "check/replay.hpp"
#include "engine/puppet.hpp"
#include "formats/load.hpp"
#include "generators/property.hpp"
#include "log/text/writer.hpp"
#include "models/capture_model.hpp"

namespace ringside::generators {
namespace {

using models::CaptureModel;
using Lines = std::map<int, std::vector<std::string>>;

class LifeCycle {
 public:
  explicit LifeCycle(Case& example) : example_(example) {}
  LifeCycle(const LifeCycle&) = delete;
  LifeCycle& operator=(const LifeCycle&) = delete;
  ~LifeCycle() {
    while (!threads_.empty()) exit_thread(threads_.begin());
  }

  void step(unsigned move, unsigned choice) {
    clock_->advance(Duration{10});
    time_ += 10;
    if (move == 0 || captures_.empty()) return start_capture(choice);
    if (move == 1) return stop_capture(pick(captures_, choice));
    if (move == 2) return snapshot(*pick(captures_, choice));
    if (threads_.empty() || (move == 3 && threads_.size() < 4)) return start_thread();
    if (move == 4) return exit_thread(pick(threads_, choice));
    act(*pick(threads_, choice), move, choice / 8);
  }

  void finish() {
    while (!captures_.empty()) stop_capture(captures_.begin());
  }

 private:
  struct Running {
    int number;
    std::int64_t origin;
    bool is_roomy;
    std::optional<std::string> file;
    std::unique_ptr<Capture> capture;
  };
  struct Thread {
    int number = 0;
    std::deque<Scope> scopes;
    Puppet puppet;
  };

  template <typename Item>
  static typename std::list<Item>::iterator pick(std::list<Item>& items, unsigned choice) {
    return std::next(items.begin(), static_cast<std::ptrdiff_t>(choice % items.size()));
  }
  static std::string file_for(int number) {
    return fmt::format("{}ringside-{}-{}", testing::TempDir(), getpid(), number);
  }

  void start_capture(unsigned choice) {
    if (captures_.size() == 8) return;
    const bool is_roomy = choice % 3 != 0;
    CaptureOptions options{is_roomy ? 1024U : 4U, choice / 3 % 3, is_roomy ? 1024U : 4U, {}, {}, clock_};
    std::set<std::string> topics{"default", "audio", "locks"};
    if (choice / 9 % 3 == 1) options.sources = {"locks"}, topics = {"locks"};
    if (choice / 9 % 3 == 2) options.categories = {"audio"}, topics = {"audio", "locks"};
    const std::optional<std::string> file = choice / 27 % 4 == 0 ? std::optional(file_for(++count_)) : std::nullopt;
    model_.start(++count_, topics);
    captures_.push_back({count_, time_, is_roomy, file,
                         file ? std::make_unique<Capture>(*file, options) : std::make_unique<Capture>(options)});
  }

  void snapshot(const Running& running) { compare(running, running.capture->snapshot(file_for(0)), file_for(0)); }

  void stop_capture(std::list<Running>::iterator running) {
    const CaptureTotals totals = running->capture->stop();
    running->file ? compare(*running, totals, *running->file) : snapshot(*running);
    model_.stop(running->number);
    captures_.erase(running);
    if (std::ranges::any_of(threads_, [](const Thread& thread) { return !thread.scopes.empty(); }))
      example_.tag("stopped in mid-scope");
  }

  void start_thread() {
    Thread& thread = threads_.emplace_back();
    thread.number = ++count_;
    thread.puppet.run([&] { set_thread_name(std::to_string(thread.number)); });
  }

  void exit_thread(std::list<Thread>::iterator thread) {
    while (!thread->scopes.empty()) end_scope(*thread);
    model_.exit(time_, thread->number);
    threads_.erase(thread);
  }

  void end_scope(Thread& thread) {
    thread.puppet.run([&] { thread.scopes.pop_back(); });
    model_.end(time_, thread.number);
  }

  void act(Thread& thread, unsigned move, unsigned choice) {
    if (move % 3 == 0 && !thread.scopes.empty()) return end_scope(thread);
    if (move % 3 == 1) {
      thread.puppet.run([&] { const std::unique_lock hold(mutex_, std::try_to_lock); });
      for (const char* const words : {"obtain jobs", "release jobs"})
        model_.event(time_, thread.number, "locks", words);
      return;
    }
    const std::string name = fmt::format("scope{}", choice % 3);
    const bool is_audio = choice % 2 == 0;
    thread.puppet.run(
        [&] { is_audio ? thread.scopes.emplace_back(audio_, Name(name)) : thread.scopes.emplace_back(Name(name)); });
    model_.begin(time_, thread.number, is_audio ? "audio" : "default", name);
  }

  static Lines lines_of(const log::Log& log, std::int64_t origin) {
    Lines lines;
    for (const log::Event& event : log.events) {
      const bool is_the_moment = event.thread == kIdleThread && event.kind() == log::EventKind::skip;
      if (event.kind() == log::EventKind::gap || is_the_moment) continue;
      const std::string text = log::to_text(log, event);
      lines[std::stoi(log.thread_labels.at(event.thread))].push_back(std::to_string(raw(event.time) + origin) +
                                                                     text.substr(text.find(' ', text.find(' ') + 1)));
    }
    return lines;
  }

  void compare(const Running& running, CaptureTotals totals, const std::string& file) {
    const log::LogFile captured = formats::load(file);
    const log::Log& log = captured.trace;
    std::filesystem::remove(file);
    const Lines& expected = model_.recording(running.number).lines;
    std::uint64_t total = 0;
    for (const auto& [thread, lines] : expected) total += lines.size();
    example_.require_clean_replay(log::to_text(log) + "expect findings count=0\n");
    RC_ASSERT(totals.records + totals.dropped == total);
    RC_ASSERT(check::replay(captured).analysis.dropped == totals.dropped);
    const Lines actual = lines_of(log, running.origin);
    if (running.is_roomy) RC_ASSERT(actual == expected);
    if (totals.dropped != 0) example_.tag("dropped");
    if (running.file) return example_.tag("streamed");
    for (const auto& [thread, kept] : actual) {
      RC_ASSERT(std::equal(kept.rbegin(), kept.rend(), expected.at(thread).rbegin()));
    }
  }

  Case& example_;
  std::shared_ptr<ManualClock> clock_ = std::make_shared<ManualClock>();
  std::int64_t time_ = 0;
  int count_ = 0;
  Category audio_{"audio"};
  Lockable<std::mutex> mutex_{"jobs"};
  CaptureModel model_;
  std::list<Running> captures_;
  std::list<Thread> threads_;
};

TEST(CaptureProperty, HoldsWhatTheModelSaysOrCountsItAsDropped) {
  EXPECT_TRUE(
      holds({.cases = 150, .max_size = 200, .required_tags = {"dropped", "streamed", "stopped in mid-scope"}},
            [](Case& example) {
              const auto below = [](unsigned bound) { return rc::gen::resize(100, rc::gen::inRange(0U, bound)); };
              using Moves = std::vector<std::pair<unsigned, unsigned>>;
              LifeCycle life(example);
              for (const auto& [move, choice] : *rc::gen::container<Moves>(rc::gen::pair(below(20), below(108))))
                life.step(move, choice);
              life.finish();
            }));
}

}  // namespace
}  // namespace ringside::generators
