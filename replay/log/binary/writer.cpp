#include <sstream>

#include <ringside/detail/binary_writer.hpp>

#include "log/binary/binary_log.hpp"
#include "log/text/writer.hpp"

namespace ringside::log {
namespace {

using detail::BinaryWriter;
using detail::LockTraits;
using detail::NameKind;
using detail::StoredEvent;

template <typename Id>
void write_names(const NameTable<Id>& names, NameKind kind, BinaryWriter& writer) {
  for (std::uint32_t number = 0; number < names.size(); ++number) writer.name(kind, number, names[Id{number}]);
}

}  // namespace

StoredEvent as_stored(const Event& event) {
  const std::uint32_t site = event.site() ? raw(*event.site()) + 1 : 0;
  return {Ticks{raw(event.time)}, event.kind(), raw(event.thread), event.subject(),
          may_have_site(event.kind()) ? site : event.detail()};
}

void write_binary_log(const LogFile& file, std::ostream& output) {
  const Log& log = file.trace;
  BinaryWriter writer(output, BinaryWriter::Order::ordered);
  write_names(log.threads, NameKind::thread, writer);
  write_names(log.sites, NameKind::site, writer);
  write_names(log.scopes, NameKind::scope, writer);
  write_names(log.fibers, NameKind::fiber, writer);
  write_names(log.frames, NameKind::frame, writer);
  for (std::uint32_t number = 0; number < log.conditions.size(); ++number) {
    writer.name(NameKind::condition, number, log.conditions[ConditionId{number}],
                log.is_futex(ConditionId{number}) ? LockTraits::kFutex : 0);
  }
  for (std::uint32_t lock = 0; lock < log.locks.size(); ++lock) {
    const std::optional<LockDeclaration> declaration = log.declaration_of(LockId{lock});
    writer.name(NameKind::lock, lock, log.locks[LockId{lock}], declaration ? declaration->traits() : 0);
  }
  for (const auto& [site, stack] : log.stacks) {
    std::string numbers;
    for (const FrameId frame : stack) numbers += (numbers.empty() ? "" : " ") + std::to_string(raw(frame));
    writer.name(NameKind::stack, raw(site), numbers);
  }
  for (const auto& [lock, site] : log.origins) writer.name(NameKind::origin, raw(lock), std::to_string(raw(site)));
  for (const auto& [scope, source] : log.scope_sources) writer.name(NameKind::source, raw(scope), source);
  for (const auto& [thread, label] : log.thread_labels) writer.name(NameKind::label, raw(thread), label);
  for (const auto& [thread, process] : log.thread_processes) {
    writer.name(NameKind::process, raw(thread), std::to_string(process));
  }
  for (const Event& event : log.events) writer.add(0, as_stored(event));
  std::ostringstream statements;
  write_fixture_script(file, statements);
  writer.add_text(statements.view());
  writer.finish();
}

}  // namespace ringside::log
