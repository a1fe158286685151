#include "hunt/suites/junit.hpp"

#include <filesystem>
#include <fstream>

#include <fmt/format.h>

#include "hunt/conclusion.hpp"
#include "support/wording.hpp"

namespace ringside::hunt {
namespace {

/// Characters that XML cannot represent become U+FFFD.
std::string as_xml(std::string_view raw_text, bool is_attribute = true) {
  constexpr std::string_view kReplacement = "\xEF\xBF\xBD";
  const std::string text = support::as_valid_utf8(raw_text);
  std::string xml;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char letter = text[index];
    if (text.compare(index, 3, "\xEF\xBF\xBE") == 0 || text.compare(index, 3, "\xEF\xBF\xBF") == 0) {
      xml += kReplacement;
      index += 2;
    } else if (std::string_view(is_attribute ? "&<>\"\t\r\n" : "&<>\r").find(letter) != std::string_view::npos) {
      xml += fmt::format("&#{};", static_cast<int>(letter));
    } else if (static_cast<unsigned char>(letter) < ' ' && letter != '\t' && letter != '\n') {
      xml += kReplacement;
    } else {
      xml += letter;
    }
  }
  return xml;
}

std::string details_of(const TestResult& result) {
  const Failure& failure = *result.failure;
  return fmt::format("The program {}.\n{}\n{}{}{}", failure.saved.story.headline,
                     result.reason.empty() ? reproducibility_of(failure) : result.reason, failure.saved.story.text(),
                     result.rerun_command.empty() ? "" : "Run it again with:\n  ", result.rerun_command);
}

void write_case(const TestResult& result, const std::string& suite, std::ostream& output) {
  output << fmt::format("    <testcase name=\"{}\" classname=\"{}\">\n", as_xml(result.name), suite)
         << fmt::format(R"(      <properties><property name="verdict" value="{}"/><property name="runs" value="{}"/>)",
                        kTestVerdictNames[raw(result.verdict)], result.runs)
         << (result.cause == 0 ? "" : fmt::format(R"(<property name="cause" value="{}"/>)", result.cause))
         << "</properties>\n";
  const std::string details = result.failure ? as_xml(details_of(result), false) : "";
  if (result.has_failed()) {
    output << fmt::format("      <failure type=\"{}\" message=\"{}\">{}</failure>\n",
                          kVerdictNames[raw(result.failure->saved.verdict)], as_xml(result.failure->saved.message),
                          details);
  } else if (result.verdict != TestVerdict::passed) {
    output << fmt::format("      <{0} message=\"{1}\">{2}</{0}>\n",
                          result.verdict == TestVerdict::skipped ? "skipped" : "error", as_xml(result.reason), details);
  }
  if (result.failure)
    output << "      <system-out>" << as_xml(end_of_output(result.failure->run.output), false) << "</system-out>\n";
  output << "    </testcase>\n";
}

}  // namespace

void require_room_for_junit(const std::string& path) {
  namespace fs = std::filesystem;
  char first = '<';
  if (fs::is_regular_file(path)) std::ifstream(path) >> first;
  if (first != '<' || fs::is_directory(path))
    throw std::invalid_argument(support::shown(path) +
                                " is no XML file, so it is not written over; give --junit another name");
  fs::create_directories(fs::absolute(path).parent_path());
}

void write_junit(const HuntOptions& options, std::span<const TestResult> results, std::ostream& output) {
  const std::string suite = as_xml(std::filesystem::path(options.command.front()).filename().string());
  const std::string counts = fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", results.size(),
                                         std::ranges::count_if(results, &TestResult::has_failed),
                                         std::ranges::count(results, TestVerdict::refused, &TestResult::verdict),
                                         std::ranges::count(results, TestVerdict::skipped, &TestResult::verdict));
  output << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
         << fmt::format("<testsuites {0}>\n  <testsuite name=\"{1}\" {0}>\n", counts, suite);
  for (const TestResult& result : results) write_case(result, suite, output);
  output << "  </testsuite>\n</testsuites>\n";
}

}  // namespace ringside::hunt
