// Reads litmus programs, one JSON object a line, and prints their outcomes.
#include <algorithm>
#include <iostream>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "log/text/fields.hpp"
#include "log/text/line_reader.hpp"
#include "scenarios/litmus.hpp"
#include "scenarios/scenarios.hpp"

namespace ringside::scenarios {
namespace {

using nlohmann::json;
using Kind = LitmusOperation::Kind;

/// Registers sort by number, which for a common prefix is by length and then by letter.
struct ShorterFirst {
  bool operator()(const std::string& left, const std::string& right) const {
    return std::pair(left.size(), left) < std::pair(right.size(), right);
  }
};

struct Names {
  std::set<std::string, ShorterFirst> registers;
  std::set<std::string> locations;
};

template <typename Enum>
Enum keyword_at(const json& operation, const char* key, std::span<const std::string_view> keywords) {
  const std::string word = operation.at(key);
  if (const std::optional<Enum> found = log::find_keyword<Enum>(word, keywords)) return *found;
  throw std::invalid_argument(
      fmt::format("{} is {}, and not one of {}", key, support::excerpt(word), fmt::join(keywords, ", ")));
}

LitmusOperation read_operation(const json& written, const Names& names) {
  constexpr std::span<const std::string_view> kOrders = LitmusOperation::kOrderNames;
  const auto place_of = [](const auto& sorted, const std::string& name) {
    return static_cast<std::size_t>(std::distance(sorted.begin(), sorted.find(name)));
  };
  LitmusOperation operation{.kind = keyword_at<Kind>(written, "op", LitmusOperation::kKindNames),
                            .order = keyword_at<std::memory_order>(written, "order", kOrders),
                            .most_rounds = written.value("rounds", 1)};
  if (operation.kind == Kind::fence) return operation;
  operation.location = place_of(names.locations, written.at("loc"));
  if (operation.kind != Kind::store) operation.target = place_of(names.registers, written.at("reg"));
  if (operation.kind != Kind::load) operation.value = written.at("value");
  if (operation.kind == Kind::cas || written.contains("expected")) operation.expected = written.at("expected");
  if (operation.retries()) operation.load_order = keyword_at<std::memory_order>(written, "load_order", kOrders);
  if (operation.kind == Kind::cas || operation.retries())
    operation.failure_order = keyword_at<std::memory_order>(written, "failure_order", kOrders);
  return operation;
}

json answer(const json& question) {
  Names names;
  for (const json& thread : question.at("threads")) {
    for (const json& operation : thread) {
      if (operation.contains("reg")) names.registers.insert(operation.at("reg").get<std::string>());
      if (operation.contains("loc")) names.locations.insert(operation.at("loc").get<std::string>());
    }
  }
  LitmusProgram program{
      .registers = names.registers.size(), .locations = names.locations.size(), .twins = question.value("twins", 0U)};
  for (const json& thread : question.at("threads")) {
    std::vector<LitmusOperation>& operations = program.threads.emplace_back();
    for (const json& operation : thread) operations.push_back(read_operation(operation, names));
  }

  std::set<LitmusOutcome> outcomes;
  const ExploreResult result = explore_litmus(program, outcomes, {.spurious_failures = 0, .name = question.at("name")});
  if (!result.ok()) throw std::invalid_argument((std::ostringstream() << result).str());
  std::vector<std::string> columns(names.registers.begin(), names.registers.end());
  columns.insert(columns.end(), names.locations.begin(), names.locations.end());
  std::set<std::string> spelled;
  for (const LitmusOutcome& outcome : outcomes) {
    std::string text;
    for (std::size_t column = 0; column < columns.size(); ++column)
      text += fmt::format("{}{}={}", column == 0 ? "" : " ", columns[column], outcome[column]);
    spelled.insert(text);
  }
  return {{"name", question.at("name")}, {"outcomes", spelled}, {"executions", result.executions()}};
}

}  // namespace

int run_litmus_file(const std::string& path) {
  log::LineNumber number = 0;
  try {
    std::ifstream input = log::open_input(path);
    log::LineReader lines(input);
    while (const std::optional<std::span<char>> line = lines.next()) {
      number = lines.line();
      if (std::string_view(line->data(), line->size()).find_first_not_of(" \t") == std::string_view::npos) continue;
      std::cout << answer(json::parse(line->begin(), line->end())).dump() << '\n';
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << fmt::format("{}: {}\n", support::place(path, number), error.what());
    return 2;
  }
}

}  // namespace ringside::scenarios
