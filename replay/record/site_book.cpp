#include "record/site_book.hpp"

#include <algorithm>
#include <utility>

namespace ringside::record {

using detail::NameKind;
using symbols::NamedFrame;

namespace {

/// `a::Gate::open` gives `a::Gate::Gate`. Empty for a function with no class.
std::string constructor_beside(std::string_view member) {
  const std::size_t colons = member.rfind("::");
  const std::string_view type = member.substr(0, colons);
  return colons == std::string_view::npos ? ""
                                          : std::string(type).append("::").append(type.substr(type.rfind(':') + 1));
}

}  // namespace

void SiteBook::add_site(std::uint32_t site, const std::vector<CodeAddress>& stack) {
  SiteStack entry{.is_one_address = stack.size() == 1};
  for (const auto& [module, address] : stack) {
    if (module->name().starts_with("libringside-record")) continue;
    for (const NamedFrame& frame : module->frames_at(address)) entry.frames.push_back(&frame);
  }
  enter(site, std::move(entry));
}

void SiteBook::add_hold(std::uint32_t site, std::uint32_t obtain, std::uint32_t release) {
  unjoined_.push_back({site, obtain, release});
}

void SiteBook::add_variable(const NewName& bare, CodeAddress place) {
  if (const std::optional<std::string> name = place.module->variable_at(place.address))
    names_.push_back({bare.kind, bare.number, *name, bare.traits});
}

std::vector<NewName> SiteBook::take_names() {
  std::erase_if(unjoined_, [&](const Hold& hold) {
    const bool is_ready = sites_.contains(hold.obtain) && sites_.contains(hold.release);
    if (is_ready) join(hold);
    return is_ready;
  });
  if (std::exchange(has_learnt_, false)) {
    for (auto& [number, site] : sites_) name(number, site);
  }
  return std::exchange(names_, {});
}

void SiteBook::enter(std::uint32_t number, SiteStack site) {
  std::string stack;
  for (const NamedFrame* const frame : site.frames) {
    const auto [entry, is_new] = frame_numbers_.try_emplace(frame, frame_numbers_.size());
    if (is_new) names_.push_back({NameKind::frame, entry->second, frame->text});
    stack += (stack.empty() ? "" : " ") + std::to_string(entry->second);
  }
  names_.push_back({NameKind::stack, number, stack});
  name(number, sites_[number] = std::move(site));
}

void SiteBook::name(std::uint32_t number, SiteStack& site) {
  if (site.frames.empty()) return;
  auto chosen = std::ranges::find_if(site.frames, [&](const NamedFrame* frame) {
    return is_own(*frame) && (frame != site.releaser || !releasers_.contains(frame->function));
  });
  if (site.is_one_address && number < region_.is_direct.size())
    region_.is_direct[number] = chosen != site.frames.end() && !in_doubt_.contains((*chosen)->function);
  // With no debug information, a thread's lambda shows only as the library function that it was inlined into.
  if (chosen == site.frames.end())
    chosen = std::ranges::find(site.frames, NamedFrame::Owner::library, &NamedFrame::owner);
  const NamedFrame* const frame = chosen != site.frames.end() ? *chosen : site.frames.back();
  if (std::exchange(site.named_for, frame) != frame) names_.push_back({NameKind::site, number, frame->text});
}

void SiteBook::join(const Hold& hold) {
  Frames frames = sites_[hold.obtain].frames;
  const Frames& release = sites_[hold.release].frames;
  const auto at_release = [&](const NamedFrame* frame) {
    return std::ranges::find_if(release, [&](const NamedFrame* other) {
      return !frame->function.empty() && other->function == frame->function;
    });
  };
  const auto common = std::ranges::find_if(
      frames, [&](const NamedFrame* frame) { return is_own(*frame) && at_release(frame) != release.end(); });
  const NamedFrame* releaser = nullptr;
  if (common != frames.end()) {
    // If both stacks pass through the very same call, its callee is no wrapper: it contains the whole hold, and ends in
    // a tail call to the unlock.
    const auto same = at_release(*common);
    if (*same != *common) {
      const auto caller = std::ranges::find_if(
          frames, [](const NamedFrame* frame) { return frame->owner != NamedFrame::Owner::library; });
      if (const std::string constructor = caller < common ? constructor_beside((*caller)->function) : "";
          !constructor.empty())
        wrappers_.insert(constructor);
      learn(wrappers_, {frames.begin(), common});
      learn(releasers_, {release.begin(), same});
    }
    frames.erase(common + 1, frames.end());
    frames.insert(frames.end(), same + 1, release.end());
  } else if (sites_[hold.obtain].is_one_address) {
    learn(in_doubt_, frames);
    const auto outer = std::ranges::find_if(release, [&](const NamedFrame* frame) { return is_own(*frame); });
    if (outer != release.end()) {
      // With no symbols, assume that the innermost frames of the obtain and the release are in one function.
      frames.insert(frames.end(), outer + ((*outer)->function.empty() ? 1 : 0), release.end());
      releaser = *outer;
    }
  }
  enter(hold.site, {.frames = std::move(frames), .releaser = releaser});
}

void SiteBook::learn(std::set<std::string>& functions, std::span<const NamedFrame* const> frames) {
  for (const NamedFrame* const frame : frames) {
    if (is_own(*frame) && !frame->function.empty()) has_learnt_ |= functions.insert(frame->function).second;
  }
}

bool SiteBook::is_own(const NamedFrame& frame) const {
  return frame.owner == NamedFrame::Owner::program && !wrappers_.contains(frame.function);
}

}  // namespace ringside::record
