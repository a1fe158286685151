#include "log/binary/names.hpp"

#include <fmt/format.h>

#include "log/text/fields.hpp"

namespace ringside::log {

using detail::LockTraits;
using detail::NameKind;

namespace {

/// Trace points with the same name form one scope, which lists the first few of their source locations.
void add_source(std::string& sources, std::string_view source) {
  constexpr std::size_t kMostBytes = 80;
  constexpr std::string_view kMore = " and more";
  if (sources.ends_with(kMore) || (sources + ',').find(fmt::format("{},", source)) != std::string::npos) return;
  sources +=
      sources.size() > kMostBytes ? std::string(kMore) : fmt::format("{}{}", sources.empty() ? "" : ", ", source);
}

}  // namespace

BinaryNames::BinaryNames(const BinaryChunks& chunks, Log& log) : chunks_(chunks), log_(log) {
  if (!chunks.is_ordered && !chunks.streams.empty()) return;
  // A log written by `convert` keeps the order of its names, including names that no event uses.
  const auto enter_all = [&](NameKind named, NameKind kind) {
    chunks.names.numbers_of(named).for_each([&](std::uint32_t number) { look_up(kind, number); });
  };
  enter_all(NameKind::thread, NameKind::thread);
  enter_all(NameKind::source, NameKind::scope);
  chunks.names.numbers_of(NameKind::condition).for_each([&](std::uint32_t number) {
    if ((stored_name(NameKind::condition, number).second & LockTraits::kFutex) != 0)
      look_up(NameKind::condition, number);
  });
  enter_all(NameKind::stack, NameKind::site);
  enter_all(NameKind::lock, NameKind::lock);
}

std::uint32_t BinaryNames::look_up(NameKind kind, std::uint32_t number) {
  std::uint32_t& id = ids_[raw(kind)][number];
  if (id == NumberMap::kAbsent) id = enter(kind, number);
  recent_[raw(kind)][number % kRecent] = {number, id};
  return id;
}

std::pair<std::string, std::uint8_t> BinaryNames::stored_name(NameKind kind, std::uint32_t number) const {
  if (const std::optional<StoredNames::Name> name = chunks_.names.find(kind, number))
    return {std::string(name->text), name->traits};
  return {fmt::format("{}{}", kind == NameKind::thread ? "" : "unnamed-", number), 0};
}

std::uint32_t BinaryNames::enter(NameKind kind, std::uint32_t number) {
  auto [text, traits] = stored_name(kind, number);
  std::optional<std::uint32_t> site;
  if ((traits & LockTraits::kNamedForSite) != 0) {
    site = require_integer<std::uint32_t>(text, "a site", 0);
    text = stored_name(NameKind::site, *site).first;
  }
  switch (kind) {
    case NameKind::thread: {
      const ThreadId thread = log_.threads.intern(text);
      describe_thread(thread, number);
      return raw(thread);
    }
    case NameKind::lock: return raw(enter_lock(number, text, traits, site));
    case NameKind::site: return raw(enter_site(number, text));
    case NameKind::frame: return raw(log_.frames.intern(text));
    case NameKind::scope: {
      const ScopeId scope = log_.scopes.intern(text);
      if (const std::optional<StoredNames::Name> source = chunks_.names.find(NameKind::source, number))
        add_source(log_.scope_sources[scope], source->text);
      return raw(scope);
    }
    case NameKind::fiber: return raw(log_.fibers.intern(text));
    default: {
      const ConditionId condition = log_.conditions.add_distinct(text);
      if ((traits & LockTraits::kFutex) != 0) log_.declare_futex(condition);
      return raw(condition);
    }
  }
}

LockId BinaryNames::enter_lock(std::uint32_t number, std::string_view name, std::uint8_t traits,
                               std::optional<std::uint32_t> site) {
  const bool is_first = !log_.locks.find(name);
  const LockId lock = log_.locks.add_distinct(name);
  log_.declare(lock, LockDeclaration::from(traits));
  if (!is_first || !log_.declaration_of(lock)) return lock;
  if (const std::optional<StoredNames::Name> origin = chunks_.names.find(NameKind::origin, number)) {
    log_.origins[lock] = id_of<SiteId>(NameKind::site, require_integer<std::uint32_t>(origin->text, "a site", 0));
  } else if (site && chunks_.names.find(NameKind::stack, *site)) {
    log_.origins[lock] = id_of<SiteId>(NameKind::site, *site);
  }
  return lock;
}

SiteId BinaryNames::enter_site(std::uint32_t number, std::string_view name) {
  const std::optional<StoredNames::Name> frames = chunks_.names.find(NameKind::stack, number);
  if (!frames || frames->text.empty()) return log_.sites.intern(name);
  const SiteId site = log_.sites.add_distinct(name);
  for (std::string_view rest = frames->text; !rest.empty();) {
    const std::string_view frame = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(frame.size() + 1, rest.size()));
    log_.stacks[site].push_back(id_of<FrameId>(NameKind::frame, require_integer<std::uint32_t>(frame, "a frame", 0)));
  }
  return site;
}

void BinaryNames::describe_thread(ThreadId thread, std::uint32_t number) {
  if (const std::optional<StoredNames::Name> label = chunks_.names.find(NameKind::label, number))
    log_.thread_labels[thread] = label->text;
  if (const std::optional<StoredNames::Name> process = chunks_.names.find(NameKind::process, number))
    log_.thread_processes[thread] = require_integer<std::uint32_t>(process->text, "a process", 0);
}

}  // namespace ringside::log
