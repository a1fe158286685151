// Scopes become complete events on their threads, and runs become complete events on a pseudo-thread for each CPU.
// Holds need not nest, so holds, sleeps and fibers become async event pairs, which DevTools shows under Timings.
#include "formats/chrome/export.hpp"

#include <set>

#include <fmt/format.h>

#include "analysis/spans.hpp"
#include "formats/thread_numbers.hpp"
#include "support/json_writer.hpp"

namespace ringside::formats {
namespace {

class ChromeExport {
 public:
  ChromeExport(const analysis::Analysis& analysis, std::ostream& output)
      : analysis_(analysis), threads_(number_threads(analysis.log)), is_named_(threads_.size()), json_(output) {}

  void write() {
    json_.object([&] {
      json_.member("displayTimeUnit", "ns");
      json_.key("traceEvents").list([&] {
        analysis::for_each_span(analysis_, [&](const analysis::Span& span) { write_span(span); });
      });
    });
  }

 private:
  static constexpr std::int32_t kCpuProcess = INT32_MAX;

  template <typename More>
  void event(std::string_view phase, std::string_view name, const NumberedThread& thread, Time time, More more) {
    json_.object([&] {
      json_.member("ph", phase);
      json_.member("name", name);
      json_.member("pid", thread.process);
      json_.member("tid", thread.id);
      microseconds("ts", elapsed(analysis_.first_time, time));
      more();
    });
  }

  void microseconds(std::string_view key, Duration length) {
    json_.key(key).token(fmt::format("{}.{:03}", raw(length) / 1000, raw(length) % 1000));
  }

  void introduce(const NumberedThread& thread) {
    const auto name = [&](std::string_view key, std::string_view text) {
      event("M", key, thread, analysis_.first_time, [&] {
        json_.member("cat", "__metadata");
        json_.key("args").object([&] { json_.member("name", text); });
      });
    };
    if (named_processes_.insert(thread.process).second) name("process_name", thread.process_name);
    name("thread_name", thread.name);
  }

  void write_complete(std::string_view name, const NumberedThread& thread, const analysis::Span& span) {
    event("X", name, thread, span.from, [&] {
      microseconds("dur", elapsed(span.from, span.to));
      json_.member("cat", analysis::kSpanKinds[raw(span.kind)]);
      json_.key("args").object([] {});
    });
  }

  void write_span(const analysis::Span& span) {
    if (analysis::is_off_cpu(span.kind)) return;
    const NumberedThread& thread = threads_[raw(span.thread)];
    const std::string subject = analysis::subject_name(analysis_.log, span);
    if (span.kind == analysis::SpanKind::running) {
      const NumberedThread cpu{static_cast<std::int32_t>(span.subject) + 1, kCpuProcess, subject, "CPUs"};
      if (named_cpus_.insert(cpu.id).second) introduce(cpu);
      return write_complete(thread.name, cpu, span);
    }
    if (!is_named_[raw(span.thread)]) introduce(thread);
    is_named_[raw(span.thread)] = true;
    if (span.kind == analysis::SpanKind::scope) return write_complete(subject, thread, span);
    const std::string name = fmt::format("{} {}", analysis::kSpanKinds[raw(span.kind)], subject);
    const std::string id = fmt::format("{:#x}", ++pairs_);
    for (const bool begins : {true, false}) {
      event(begins ? "b" : "e", name, thread, begins ? span.from : span.to, [&] {
        json_.member("cat", "blink.user_timing");
        json_.member("id", id);
        json_.key("args").object([&] {
          if (begins && span.site) json_.member("site", analysis_.log.site_name(*span.site));
        });
      });
    }
  }

  const analysis::Analysis& analysis_;
  const std::vector<NumberedThread> threads_;
  std::vector<bool> is_named_;
  std::set<std::int32_t> named_processes_;
  std::set<std::int32_t> named_cpus_;
  std::uint64_t pairs_ = 0;
  support::JsonWriter json_;
};

}  // namespace

void write_chrome_trace(const analysis::Analysis& analysis, std::ostream& output) {
  ChromeExport(analysis, output).write();
  output.put('\n');
}

}  // namespace ringside::formats
