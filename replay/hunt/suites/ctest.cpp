#include "hunt/suites/ctest.hpp"

#include <cstring>
#include <filesystem>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "hunt/suites/frameworks.hpp"
#include "support/wording.hpp"

namespace ringside::hunt {
namespace {

using Json = nlohmann::json;

std::vector<std::string> texts_in(const Json& list) {
  std::vector<std::string> texts;
  for (const Json& item : list) texts.push_back(item.get_ref<const std::string&>());
  return texts;
}

void set_variable(Subject& subject, const std::string& assignment) {
  const std::size_t sign = assignment.find('=');
  if (sign != std::string::npos) subject.environment[assignment.substr(0, sign)] = assignment.substr(sign + 1);
}

/// An entry of ENVIRONMENT_MODIFICATION is NAME=OPERATION:VALUE.
void modify_variable(Subject& subject, const Subject& unmodified, const std::string& entry) {
  const std::size_t sign = entry.find('=');
  const std::size_t colon = entry.find(':', sign);
  if (colon == std::string::npos) throw std::runtime_error(support::excerpt(entry) + " is no ENVIRONMENT_MODIFICATION");
  const std::string name = entry.substr(0, sign);
  const std::string operation = entry.substr(sign + 1, colon - sign - 1);
  const std::string operand = entry.substr(colon + 1);
  const auto value_in = [&](const Subject& source) -> std::optional<std::string> {
    if (source.environment.contains(name)) return source.environment.at(name);
    const char* const inherited = std::getenv(name.c_str());
    return inherited != nullptr ? std::optional(inherited) : std::nullopt;
  };
  const std::string old = value_in(subject).value_or("");
  const char* const separator = old.empty()                           ? ""
                                : operation.starts_with("path_list")  ? ":"
                                : operation.starts_with("cmake_list") ? ";"
                                                                      : "";
  std::optional<std::string>& value = subject.environment[name] = operand;
  if (operation == "unset") value.reset();
  if (operation == "reset") value = value_in(unmodified);
  if (operation.ends_with("_append")) value = old + separator + operand;
  if (operation.ends_with("_prepend")) value = operand + separator + old;
}

Test test_in(const Json& entry, const CommandLine& ctest) {
  Test test{.name = entry.at("name").get_ref<const std::string&>(), .selecting_command = ctest, .is_ctests = true};
  std::string exact = "^";
  for (const char letter : test.name)
    exact += (std::strchr("^$.[]()|*+?\\", letter) != nullptr ? "\\" : "") + std::string(1, letter);
  test.selecting_command.insert(test.selecting_command.end(), {"-R", exact + '$'});
  // A test has no command if its executable is missing.
  if (entry.contains("command")) test.subject.command = texts_in(entry["command"]);

  Json properties = Json::object();
  for (const Json& property : entry.value("properties", Json::array()))
    properties[property.at("name").get_ref<const std::string&>()] = property.at("value");
  const auto add_set = [&](const char* name, std::set<std::string>& set) {
    for (std::string& text : texts_in(properties[name])) set.insert(std::move(text));
  };
  const auto add_patterns = [&](const char* name, std::vector<OutputPattern>& patterns) {
    for (const std::string& text : texts_in(properties[name])) patterns.emplace_back(text);
  };
  PassRules& rules = test.subject.rules;
  test.subject.folder = properties.value("WORKING_DIRECTORY", "");
  test.is_disabled = properties.value("DISABLED", false);
  test.runs_serially = properties.value("RUN_SERIAL", false);
  test.required_files = texts_in(properties["REQUIRED_FILES"]);
  rules.must_fail = properties.value("WILL_FAIL", false);
  rules.skipped_status =
      properties.contains("SKIP_RETURN_CODE") ? std::optional(properties.value("SKIP_RETURN_CODE", 0)) : std::nullopt;
  if (const double seconds = properties.value("TIMEOUT", 0.0); seconds > 0 && seconds < 1e9)
    rules.timeout = std::chrono::duration_cast<SimulatedTime>(std::chrono::duration<double>(seconds));
  add_patterns("PASS_REGULAR_EXPRESSION", rules.passing);
  add_patterns("FAIL_REGULAR_EXPRESSION", rules.failing);
  add_patterns("SKIP_REGULAR_EXPRESSION", rules.skipping);
  add_set("RESOURCE_LOCK", test.resource_locks);
  add_set("DEPENDS", test.depends);
  add_set("FIXTURES_REQUIRED", test.fixtures_required);
  add_set("FIXTURES_SETUP", test.fixtures_setup);
  add_set("FIXTURES_CLEANUP", test.fixtures_cleanup);
  // CTest sets this for every test, and programs take it to mean that no one is there to answer a prompt.
  set_variable(test.subject, "CTEST_INTERACTIVE_DEBUG_MODE=1");
  for (const std::string& assignment : texts_in(properties["ENVIRONMENT"])) set_variable(test.subject, assignment);
  const Subject unmodified = test.subject;
  for (const std::string& change : texts_in(properties["ENVIRONMENT_MODIFICATION"]))
    modify_variable(test.subject, unmodified, change);
  return test;
}

}  // namespace

bool is_ctest(const CommandLine& command) { return std::filesystem::path(command.front()).filename() == "ctest"; }

Suite tests_of_ctest(const CommandLine& command) {
  const std::string output = listing_by(command, {"--show-only=json-v1"});
  const Json listing = Json::parse(output.substr(std::min(output.find("{\n"), output.size())), nullptr, false);
  if (!listing.contains("tests"))
    throw std::runtime_error("ctest listed nothing; to see why, run the same command with --show-only");
  Suite suite;
  for (const Json& entry : listing["tests"]) suite.push_back(test_in(entry, command));
  return suite;
}

}  // namespace ringside::hunt
