#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <ringside/detail/binary_writer.hpp>

#include "record/region.hpp"
#include "symbols/module_symbols.hpp"

namespace ringside::record {

/// Moves the records of the lanes into the log.
class Drain {
 public:
  /// The lanes are the log's streams from `first_stream` on.
  Drain(Region& region, detail::BinaryWriter& writer, std::uint32_t first_stream);

  void collect();
  /// After the region is closed. It marks what is missing, and replaces addresses by names.
  /// The command's exit ends the log, so that the waits of a hung program last until then.
  void finish(Ticks now, std::uint32_t command);

  [[nodiscard]] bool has_seen(std::uint32_t process) const { return processes_.contains(process); }

 private:
  struct LaneState {
    detail::LaneReader reader;
    std::string text;
    std::uint32_t thread = 0;  ///< Zero when its exit is in the log.
  };

  struct Address {
    detail::NameKind kind;
    std::uint32_t number;
    symbols::ModuleSymbols* module;
    std::uint64_t address;
    std::uint8_t traits;
    std::uint32_t site;
  };

  void add(std::uint32_t lane, const detail::LaneRecord& record);
  void end_thread(std::uint32_t lane, Ticks time);
  void define(const detail::LaneRecord& record, std::string& text);
  void name_for_site(const Address& object);

  Region& region_;
  detail::BinaryWriter& writer_;
  std::uint32_t first_stream_;
  std::vector<LaneState> lanes_;
  std::vector<detail::LaneRecord> batch_;
  std::map<std::string, symbols::ModuleSymbols> modules_;
  std::vector<Address> unresolved_;
  std::set<std::uint32_t> processes_;
  std::set<std::uint32_t> renamed_by_others_;
};

}  // namespace ringside::record
