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

std::uint8_t traits_of(const std::optional<LockDeclaration>& lock) {
  if (!lock) return 0;
  return static_cast<std::uint8_t>(LockTraits::kDeclared | (lock->shared ? LockTraits::kShared : 0) |
                                   (lock->late_release ? LockTraits::kLateRelease : 0) |
                                   (lock->non_recursive ? LockTraits::kNonRecursive : 0));
}

StoredEvent stored(const Event& event) {
  const bool may_have_site = event.names_a_lock() || event.names_a_condition();
  const std::uint32_t site = may_have_site && event.site() ? raw(*event.site()) + 1 : 0;
  return {Ticks{raw(event.time)}, event.kind(), raw(event.thread), event.subject(),
          may_have_site ? site : event.detail()};
}

}  // namespace

void write_binary_log(const LogFile& file, std::ostream& output) {
  const Log& log = file.trace;
  BinaryWriter writer(output, BinaryWriter::Order::ordered);
  write_names(log.threads, NameKind::thread, writer);
  write_names(log.sites, NameKind::site, writer);
  write_names(log.scopes, NameKind::scope, writer);
  write_names(log.fibers, NameKind::fiber, writer);
  write_names(log.conditions, NameKind::condition, writer);
  for (std::uint32_t lock = 0; lock < log.locks.size(); ++lock) {
    writer.name(NameKind::lock, lock, log.locks[LockId{lock}], traits_of(log.declaration_of(LockId{lock})));
  }
  for (const auto& [thread, label] : log.thread_labels) writer.name(NameKind::label, raw(thread), label);
  for (const auto& [thread, process] : log.thread_processes) {
    writer.name(NameKind::process, raw(thread), std::to_string(process));
  }
  for (const Event& event : log.events) writer.add(0, stored(event));
  std::ostringstream statements;
  write_fixture_script(file, statements);
  writer.add_text(statements.view());
  writer.finish();
}

}  // namespace ringside::log
