#include "report/page/page_timeline.hpp"

#include <cmath>
#include <map>
#include <queue>
#include <set>

#include "analysis/spans.hpp"
#include "report/page/page_strings.hpp"
#include "report/ranking.hpp"

namespace ringside::report {
namespace {

constexpr std::uint64_t kExactSpans = 300'000;
constexpr std::uint64_t kExactWaits = 60'000;
constexpr std::uint64_t kBuckets = 200'000;
constexpr std::size_t kThreads = 300;
constexpr std::uint32_t kLocksWithARow = 6;
constexpr std::uint8_t kUnknownRow = 255;
constexpr std::uint32_t kDeepestRow = 15;

/// Admits only the longest spans that fit a budget. A first pass counts all lengths, and a second admits or refuses.
class Threshold {
 public:
  explicit Threshold(std::size_t budget) : budget_(budget) {}

  void count(Duration length) {
    if (longest_.size() == budget_ && length <= longest_.top()) return;
    if (longest_.size() == budget_) longest_.pop();
    longest_.push(length);
  }

  /// The second pass. It also counts the spans that it refuses.
  bool admits(Duration length) {
    if (!least_) least_ = longest_.empty() ? Duration{} : longest_.top();
    if (length > *least_) return true;
    if (length == *least_ && !longest_.empty() && longest_.top() == length) {
      longest_.pop();
      return true;
    }
    ++refused_;
    longest_refused_ = std::max(longest_refused_, length);
    return false;
  }

  void write(std::string_view key, support::JsonWriter& json) const {
    json.key(key).object([&] {
      json.member("count", refused_);
      json.member("longest", longest_refused_);
    });
  }

 private:
  std::size_t budget_;
  std::priority_queue<Duration, std::vector<Duration>, std::greater<>> longest_;
  std::optional<Duration> least_;
  std::uint64_t refused_ = 0;
  Duration longest_refused_{};
};

enum class RowKind : std::uint8_t { cpu, fiber, scopes, asleep, lock };

struct Row {
  struct Bucket {
    std::uint32_t count = 0;
    Duration covered{};
    Duration waited{};
  };
  struct Wait {
    analysis::Span span;
    analysis::MainHolder holder;
    bool is_open;
  };
  std::vector<analysis::Span> spans;
  std::vector<Wait> waits;
  std::vector<Bucket> buckets;
};

class Timeline {
 public:
  explicit Timeline(const analysis::Analysis& analysis) : analysis_(analysis), threads_(analysis.log.threads.size()) {
    for_each([&](const analysis::Span& span, const analysis::ContendedWait* /*wait*/) { survey(span); });
    choose_threads();
    for_each([&](const analysis::Span& span, const analysis::ContendedWait* wait) { add(span, wait); });
  }

  void write(support::JsonWriter& json) {
    json.array("kinds", analysis::kSpanKinds, [&](std::string_view kind) { json.value(kind); });
    json.member("bucketWidth", bucket_width_);
    json.member("threadsLeftOut", threads_left_out_);
    spans_.write("summarisedSpans", json);
    waits_.write("summarisedWaits", json);
    json.key("threads").list([&] {
      for (const ThreadId thread : shown_) json.object([&] { write_thread(thread, json); });
    });
    strings_.write(json);
  }

 private:
  using RowKey = std::pair<RowKind, std::uint32_t>;
  struct Thread {
    std::map<RowKey, Row> rows;
    bool has_finding = false;
    Duration blocked{};  ///< How long it kept other threads waiting.
    Duration waited{};
    Duration active{};
  };

  /// A wait that never ended is lost time even when nobody is seen to hold the lock, so it is drawn too.
  template <typename Visitor>
  void for_each(Visitor visit) const {
    std::set<std::pair<LockId, ThreadId>> open;
    analysis::for_each_span(
        analysis_, [&](const analysis::Span& span) { visit(span, nullptr); },
        [&](const analysis::ContendedWait& wait) {
          if (wait.is_open) open.emplace(wait.interval.lock, wait.interval.thread);
          visit(analysis::span_of(wait.interval), &wait);
        });
    for (const analysis::LockResult* const lock : analysis_.selected_locks()) {
      for (const analysis::LockUser& user : lock->users) {
        if (!user.waiting_since || !analysis_.selection.has(user.id) || open.contains({lock->id, user.id})) continue;
        const analysis::ContendedWait wait{{lock->id, user.id, LockState::waiting, *user.waiting_since, lock->end, {}},
                                           true,
                                           [] { return analysis::MainHolder{}; }};
        visit(analysis::span_of(wait.interval), &wait);
      }
    }
  }

  std::uint32_t row_of(LockId lock) {
    if (lock_rows_.empty()) lock_rows_.resize(analysis_.log.locks.size(), kUnknownRow);
    std::uint8_t& row = lock_rows_[raw(lock)];
    if (row != kUnknownRow) return row;
    const std::string name(analysis_.selection.names_locks() ? analysis_.log.locks[lock]
                                                             : analysis_.log.locks.family(lock));
    for (row = 0; row < kLocksWithARow && analysis_.families[row].name != name;) ++row;
    return row;
  }

  RowKey key_of(const analysis::Span& span) {
    switch (span.kind) {
      case analysis::SpanKind::running:
      case analysis::SpanKind::preempted:
      case analysis::SpanKind::io:
      case analysis::SpanKind::woken:
      case analysis::SpanKind::off_cpu: return {RowKind::cpu, 0};
      case analysis::SpanKind::fiber: return {RowKind::fiber, 0};
      case analysis::SpanKind::scope: return {RowKind::scopes, std::min(span.depth, kDeepestRow)};
      case analysis::SpanKind::asleep: return {RowKind::asleep, 0};
      default: return {RowKind::lock, row_of(LockId{span.subject})};
    }
  }

  void survey(const analysis::Span& span) {
    const Duration length = elapsed(span.from, span.to);
    Thread& thread = threads_[raw(span.thread)];
    thread.rows[key_of(span)];
    (span.kind == analysis::SpanKind::waiting ? waits_ : spans_).count(length);
    if (span.kind == analysis::SpanKind::blocking) thread.blocked += length;
    if (span.kind == analysis::SpanKind::waiting || analysis::waits_for_cpu(span.kind)) {
      thread.waited += length;
    } else if (!analysis::is_off_cpu(span.kind) && span.kind != analysis::SpanKind::asleep) {
      thread.active += length;
    }
  }

  void choose_threads() {
    for (const log::Finding& finding :
         std::span(analysis_.findings).first(std::min(analysis_.findings.size(), kThreads / 3))) {
      if (finding.event != log::kNoEvent) threads_[raw(analysis_.log.event(finding.event).thread)].has_finding = true;
      if (!finding.cycle) continue;
      for (const analysis::CycleStep& step : analysis_.cycles[*finding.cycle])
        threads_[raw(step.thread)].has_finding = true;
    }
    // One holder may keep all other threads waiting, so blocking time counts double.
    const auto interest = [&](std::size_t place) {
      const Thread& thread = threads_[place];
      return std::tuple(thread.has_finding, thread.waited + thread.blocked + thread.blocked, thread.active);
    };
    std::size_t shown = 0;
    std::uint64_t rows = 1;
    for (const std::size_t place : ranked(threads_.size(), threads_.size(), interest)) {
      if (threads_[place].rows.empty()) continue;
      if (++shown > kThreads) threads_[place].rows.clear();
      if (shown <= kThreads) shown_.push_back(static_cast<ThreadId>(place));
      rows += threads_[place].rows.size();
    }
    threads_left_out_ = shown - std::min(shown, kThreads);
    bucket_count_ = std::clamp<std::uint64_t>(kBuckets / rows, 2, 1 << 15);
    bucket_width_ = raw(elapsed(analysis_.first_time, analysis_.last_time)) / bucket_count_ + 1;
  }

  [[nodiscard]] std::uint64_t offset_of(Time time) const { return raw(elapsed(analysis_.first_time, time)); }

  void add(const analysis::Span& span, const analysis::ContendedWait* wait) {
    Thread& thread = threads_[raw(span.thread)];
    if (thread.rows.empty()) return;
    Row& row = thread.rows[key_of(span)];
    if ((wait != nullptr ? waits_ : spans_).admits(elapsed(span.from, span.to))) {
      return wait != nullptr ? row.waits.push_back({span, wait->main_holder(), wait->is_open})
                             : row.spans.push_back(span);
    }
    row.buckets.resize(bucket_count_);
    const std::uint64_t end = offset_of(span.to);
    ++row.buckets[offset_of(span.from) / bucket_width_].count;
    for (std::uint64_t time = offset_of(span.from); time < end && !analysis::is_off_cpu(span.kind);) {
      Row::Bucket& bucket = row.buckets[time / bucket_width_];
      const std::uint64_t part = std::min(end - time, bucket_width_ - time % bucket_width_);
      (wait != nullptr ? bucket.waited : bucket.covered) += Duration{part};
      time += part;
    }
  }

  [[nodiscard]] std::string label_of(RowKey key) const {
    constexpr std::array<std::string_view, 4> kLabels{"on a CPU", "fibers", "scopes", "asleep"};
    if (key.first != RowKind::lock) return key.second == 0 ? std::string(kLabels[raw(key.first)]) : "";
    return key.second < kLocksWithARow ? abridged(analysis_.families[key.second].name) : "other locks";
  }

  void write_site(std::optional<SiteId> site, support::JsonWriter& json) {
    json.value(site ? strings_.number_of(analysis_.log.site_name(*site)) : 0);
  }

  /// The start is written relative to the start of the previous span.
  void write_span(const analysis::Span& span, std::uint64_t& last_start, support::JsonWriter& json) {
    json.value(offset_of(span.from) - std::exchange(last_start, offset_of(span.from)));
    json.value(elapsed(span.from, span.to));
    json.value(span.kind);
    json.value(strings_.number_of(analysis::subject_name(analysis_.log, span)));
    write_site(span.site, json);
  }

  void write_row(Row& row, support::JsonWriter& json) {
    std::ranges::stable_sort(row.spans, {}, &analysis::Span::from);
    std::ranges::stable_sort(row.waits, {}, [](const Row::Wait& wait) { return wait.span.from; });
    std::uint64_t last = 0;
    json.array("spans", row.spans, [&](const analysis::Span& span) { write_span(span, last, json); });
    last = 0;
    json.array("waits", row.waits, [&](const Row::Wait& wait) {
      write_span(wait.span, last, json);
      const bool has_holder = !wait.is_open || wait.holder.thread != kIdleThread;
      json.value(has_holder ? strings_.number_of(log::thread_title(analysis_.log, wait.holder.thread)) : 0);
      write_site(wait.holder.site, json);
      const Duration length = elapsed(wait.span.from, wait.span.to);
      for (const Duration part : {wait.holder.time, length - wait.holder.held})
        json.value(std::lround(percent(part, length)));
      json.value(wait.holder.hand_offs);
      json.value(wait.is_open ? 1 : 0);
    });
    last = 0;
    json.array("buckets", std::views::iota(std::uint64_t{0}, std::uint64_t{row.buckets.size()}),
               [&](std::uint64_t place) {
                 const Row::Bucket& bucket = row.buckets[place];
                 if (bucket.count == 0 && bucket.covered + bucket.waited == Duration{}) return;
                 json.value(place - std::exchange(last, place));
                 json.value(bucket.count);
                 for (const Duration part : {bucket.covered, bucket.waited})
                   json.value(std::lround(std::ceil(std::min(percent(part, Duration{bucket_width_}), 100.0))));
               });
  }

  void write_thread(ThreadId thread, support::JsonWriter& json) {
    json.member("id", thread);
    json.member("title", abridged(log::thread_title(analysis_.log, thread)));
    json.key("rows").list([&] {
      for (std::pair<const RowKey, Row>& row : threads_[raw(thread)].rows) {
        json.object([&] {
          json.member("label", label_of(row.first));
          write_row(row.second, json);
        });
      }
    });
  }

  const analysis::Analysis& analysis_;
  std::vector<std::uint8_t> lock_rows_;  ///< By LockId.
  std::vector<Thread> threads_;
  std::vector<ThreadId> shown_;  ///< Threads with a finding first, then by cost.
  Threshold spans_{kExactSpans};
  Threshold waits_{kExactWaits};
  std::size_t threads_left_out_ = 0;
  std::uint64_t bucket_count_ = 0;
  std::uint64_t bucket_width_ = 0;
  PageStrings strings_;
};

}  // namespace

void write_timeline(const analysis::Analysis& analysis, support::JsonWriter& json) { Timeline(analysis).write(json); }

}  // namespace ringside::report
