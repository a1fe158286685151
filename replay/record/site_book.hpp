// Names the sites of a recording, each for its first frame that is the program's own.
//
// A program's wrappers are known by their names, and by what they do: a function that has returned while the lock which
// it took is still held is one. That shows when the stack at an obtain is set beside the stack at the release.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include <ringside/detail/binary_format.hpp>

#include "record/region.hpp"
#include "symbols/module_symbols.hpp"

namespace ringside::record {

struct CodeAddress {
  symbols::ModuleSymbols* module = nullptr;
  std::uint64_t address = 0;
};

/// An entry for the log's names.
struct NewName {
  detail::NameKind kind;
  std::uint32_t number;
  std::string text;
  std::uint8_t traits = 0;
};

class SiteBook {
 public:
  explicit SiteBook(Region& region) noexcept : region_(region) {}

  void add_site(std::uint32_t site, const std::vector<CodeAddress>& stack);
  /// `site` is to be that of a hold's obtain, with the outer frames of its release. The two may be added later.
  void add_hold(std::uint32_t site, std::uint32_t obtain, std::uint32_t release);
  /// A lock or condition that is a global.
  void add_variable(const NewName& bare, CodeAddress place);
  /// What has been named or renamed since the last call.
  std::vector<NewName> take_names();

 private:
  using Frames = std::vector<const symbols::NamedFrame*>;
  struct Site {
    Frames frames;
    bool is_one_address = false;
    const symbols::NamedFrame* named_for = nullptr;
    const symbols::NamedFrame* releaser =
        nullptr;  ///< Is there for want of the obtain's callers, and may be a wrapper.
  };
  struct Hold {
    std::uint32_t site;
    std::uint32_t obtain;
    std::uint32_t release;
  };

  void enter(std::uint32_t number, Site site);
  void name(std::uint32_t number, Site& site);
  void join(const Hold& hold);
  void learn(std::set<std::string>& functions, std::span<const symbols::NamedFrame* const> frames);
  [[nodiscard]] bool is_own(const symbols::NamedFrame& frame) const;

  Region& region_;
  std::unordered_map<std::uint32_t, Site> sites_;
  std::vector<Hold> unjoined_;
  std::unordered_map<const symbols::NamedFrame*, std::uint32_t> frame_numbers_;
  std::set<std::string> wrappers_;
  std::set<std::string> in_doubt_;   ///< Wrappers, unless they only ended in a jump to the unlock.
  std::set<std::string> releasers_;  ///< They have released what their caller took.
  bool has_learnt_ = false;
  std::vector<NewName> names_;
};

}  // namespace ringside::record
