// The trace points of a program that links the engine, whose engine/capture/recorder_link.cpp calls these.
#include <bit>
#include <string_view>

#include "record/preload/identity.hpp"
#include "record/preload/real.hpp"

namespace {

using namespace ringside::preload;

using ringside::detail::NameKind;
using ringside::record::Definition;

// The engine never moves an interned name, so its address serves as the key. The top bits tell the kinds of name apart.
std::uint32_t number_of(NameKind kind, std::string_view name, std::string_view source, ThreadLog& log) noexcept {
  const std::uintptr_t key = reinterpret_cast<std::uintptr_t>(name.data()) | std::uintptr_t{ringside::raw(kind)} << 56 |
                             std::uintptr_t{name.empty()} << 55;
  std::atomic<std::uint32_t>* const entry = table_entry(std::bit_cast<const void*>(key), true);
  if (entry == nullptr) return 0;
  if (const std::uint32_t known = entry->load(std::memory_order_relaxed)) return known;
  const std::uint32_t number = region->objects.fetch_add(1, std::memory_order_relaxed) + 1;
  if (std::uint32_t earlier = 0; !entry->compare_exchange_strong(earlier, number)) return earlier;
  log.write_text(name);
  log.define(Definition::name, number, ringside::raw(kind));
  if (source.empty()) return number;
  log.write_text(source);
  log.define(Definition::name, number, ringside::raw(NameKind::source));
  return number;
}

/// Returns false for the end of a scope or fiber that began in the parent, before a fork.
bool count_open(EventKind kind, ThreadLog& log) noexcept {
  std::uint64_t& open = names_a_fiber(kind) ? log.attached_fibers : log.open_scopes;
  if (kind == EventKind::begin || kind == EventKind::attach) ++open;
  if (kind != EventKind::end && kind != EventKind::detach) return true;
  if (open == 0) return !log.is_in_forked_child();
  --open;
  return true;
}

}  // namespace

RINGSIDE_HOOK void ringside_record_trace_point(std::uint8_t kind_number, const char* name, std::size_t name_size,
                                               const char* source, std::size_t source_size) noexcept {
  const EventKind kind{kind_number};
  const ThreadLog::WriteGuard log;
  if (!log || !count_open(kind, *log)) return;
  if (kind == EventKind::end) return static_cast<void>(log->write(kind));
  if (kind == EventKind::label) {
    log->write_text({name, name_size});
    return log->define(Definition::label, log->thread());
  }
  const NameKind named = kind == EventKind::begin ? NameKind::scope
                         : names_a_fiber(kind)    ? NameKind::fiber
                                                  : NameKind::condition;
  log->write(kind, number_of(named, {name, name_size}, {source, source_size}, *log));
}

// The size tells whether the standard lock is exactly a pthread mutex or rwlock. Other locks are ignored.
RINGSIDE_HOOK void ringside_record_lock_name(void* lock, std::size_t size, const char* name,
                                             std::size_t name_size) noexcept {
  const ThreadLog::WriteGuard log;
  if (!log) return;
  if (size == sizeof(pthread_mutex_t))
    Object(static_cast<pthread_mutex_t*>(lock)).add(*log, RINGSIDE_CALLER, {name, name_size});
  if (size == sizeof(pthread_rwlock_t))
    Object(static_cast<pthread_rwlock_t*>(lock)).add(*log, RINGSIDE_CALLER, {name, name_size});
}
