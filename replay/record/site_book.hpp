// Names each site of a recording after its innermost frame that is the program's own code and not a lock wrapper.
//
// Wrappers are recognised by name, and by behaviour: a function that returns while still holding the lock that it took
// is a wrapper. Comparing the stack at an obtain with the stack at the release shows this.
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
  /// Defines `site` as the obtain's frames, extended by the release's outer frames. Those two sites may be added later.
  void add_hold(std::uint32_t site, std::uint32_t obtain, std::uint32_t release);
  /// A lock or condition that is a global.
  void add_variable(const NewName& bare, CodeAddress place);
  /// What has been named or renamed since the last call.
  std::vector<NewName> take_names();

 private:
  using Frames = std::vector<const symbols::NamedFrame*>;
  struct SiteStack {
    Frames frames;
    bool is_one_address = false;
    const symbols::NamedFrame* named_for = nullptr;
    /// The release's frame that stands in for the obtain's unknown caller. It may be a wrapper.
    const symbols::NamedFrame* releaser = nullptr;
  };
  struct Hold {
    std::uint32_t site;
    std::uint32_t obtain;
    std::uint32_t release;
  };

  void enter(std::uint32_t number, SiteStack site);
  void name(std::uint32_t number, SiteStack& site);
  void join(const Hold& hold);
  void learn(std::set<std::string>& functions, std::span<const symbols::NamedFrame* const> frames);
  [[nodiscard]] bool is_own(const symbols::NamedFrame& frame) const;

  Region& region_;
  std::unordered_map<std::uint32_t, SiteStack> sites_;
  std::vector<Hold> unjoined_;
  std::unordered_map<const symbols::NamedFrame*, std::uint32_t> frame_numbers_;
  std::set<std::string> wrappers_;
  /// Possibly wrappers, or possibly functions that end in a tail call to the unlock.
  std::set<std::string> in_doubt_;
  std::set<std::string> releasers_;  ///< Unlock wrappers: functions that released a lock which their caller took.
  bool has_learnt_ = false;
  std::vector<NewName> names_;
};

}  // namespace ringside::record
