#include "log/binary/names.hpp"

#include <fmt/format.h>

#include "log/text/fields.hpp"

namespace ringside::log {

using detail::LockTraits;
using detail::NameKind;

BinaryNames::BinaryNames(const BinaryChunks& chunks, Log& log) : chunks_(chunks), log_(log) {
  if (!chunks.is_ordered && !chunks.streams.empty()) return;
  // A converted log keeps its order of names, and those that no event uses.
  for (const NameKind kind : {NameKind::thread, NameKind::lock}) {
    for (const auto& [number, name] : chunks.names_of(kind)) look_up(kind, number);
  }
}

std::uint32_t BinaryNames::look_up(NameKind kind, std::uint32_t number) {
  const auto [entry, is_new] = ids_[raw(kind)].try_emplace(number);
  if (is_new) entry->second = enter(kind, number);
  recent_[raw(kind)][number % kRecent] = {number, entry->second};
  return entry->second;
}

std::pair<std::string, std::uint8_t> BinaryNames::stored_name(NameKind kind, std::uint32_t number) const {
  const auto found = chunks_.names_of(kind).find(number);
  if (found != chunks_.names_of(kind).end()) return {std::string(found->second.text), found->second.traits};
  return {fmt::format("{}{}", kind == NameKind::thread ? "" : "unnamed-", number), 0};
}

std::uint32_t BinaryNames::enter(NameKind kind, std::uint32_t number) {
  auto [text, traits] = stored_name(kind, number);
  if ((traits & LockTraits::kNamedForSite) != 0) {
    text = stored_name(NameKind::site, require_integer<std::uint32_t>(text, "a site", 0)).first;
  }
  switch (kind) {
    case NameKind::thread: {
      const ThreadId thread = log_.threads.intern(text);
      describe_thread(thread, number);
      return raw(thread);
    }
    case NameKind::lock: {
      const LockId lock = log_.locks.add_distinct(text);
      if ((traits & LockTraits::kDeclared) != 0) {
        log_.declarations[lock] = {(traits & LockTraits::kShared) != 0, (traits & LockTraits::kLateRelease) != 0,
                                   (traits & LockTraits::kNonRecursive) != 0};
      }
      return raw(lock);
    }
    case NameKind::site: return raw(log_.sites.intern(text));
    case NameKind::scope: return raw(log_.scopes.intern(text));
    case NameKind::fiber: return raw(log_.fibers.intern(text));
    default: return raw(log_.conditions.add_distinct(text));
  }
}

void BinaryNames::describe_thread(ThreadId thread, std::uint32_t number) {
  const std::map<std::uint32_t, BinaryChunks::Name>& labels = chunks_.names_of(NameKind::label);
  const std::map<std::uint32_t, BinaryChunks::Name>& processes = chunks_.names_of(NameKind::process);
  if (labels.contains(number)) log_.thread_labels[thread] = labels.at(number).text;
  if (processes.contains(number)) {
    log_.thread_processes[thread] = require_integer<std::uint32_t>(processes.at(number).text, "a process", 0);
  }
}

}  // namespace ringside::log
