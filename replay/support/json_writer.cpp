#include "support/json_writer.hpp"

#include <nlohmann/json.hpp>

namespace ringside::support {

std::string as_valid_utf8(std::string_view text) {
  return nlohmann::json::parse(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

JsonWriter& JsonWriter::key(std::string_view name) {
  token("\"");
  output_ << name << "\":";
  needs_comma_ = false;
  return *this;
}

void JsonWriter::value(std::string_view text) {
  // The kernel cuts task names at 15 bytes, even inside a character.
  token(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

void JsonWriter::token(std::string_view text) {
  if (needs_comma_) output_.put(',');
  output_ << text;
  needs_comma_ = true;
}

}  // namespace ringside::support
