#include "hunt/story/naming.hpp"

#include <cstring>

#include <fmt/format.h>

#include "support/wording.hpp"
#include "symbols/function_names.hpp"

namespace ringside::hunt {
namespace {

std::string_view thread_name_in(const Note& note) {
  return {note.thread_name.data(), strnlen(note.thread_name.data(), note.thread_name.size())};
}

bool is_entry_point(std::string_view site) { return site.starts_with("_start+"); }

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

bool is_test_frameworks(std::string_view function) {
  return starts_with_any(function, {"testing::", "Catch::", "doctest::", "boost::unit_test::", "boost::test_tools::"});
}

bool is_own_line(const symbols::SourceLine& line) {
  return symbols::first_user_line({&line, 1}) &&
         !starts_with_any(symbols::file_name(line.path),
                          {"gtest.", "gtest-", "gmock-", "catch.hpp", "catch_amalgamated.", "doctest.h"});
}

}  // namespace

std::shared_ptr<symbols::ModuleSymbols> symbols_of(const std::string& path) {
  constexpr std::size_t kMostKept = 32;
  thread_local std::map<std::string, std::shared_ptr<symbols::ModuleSymbols>> kept;
  if (kept.size() == kMostKept && !kept.contains(path)) kept.clear();
  std::shared_ptr<symbols::ModuleSymbols>& module = kept[path];
  if (!module) module = std::make_shared<symbols::ModuleSymbols>(path);
  return module;
}

Naming::Naming(const RunResult& result) : result_(result), modules_(result.modules.size()) {}

symbols::ModuleSymbols* Naming::module_of(Place place) {
  if (place.module == 0 || place.module > modules_.size()) return nullptr;
  std::shared_ptr<symbols::ModuleSymbols>& module = modules_[place.module - 1];
  if (!module) module = symbols_of(result_.modules[place.module - 1]);
  return module.get();
}

bool Naming::is_in_system_library(Place place) const {
  return place.module == 0 || place.module > modules_.size() ||
         starts_with_any(
             symbols::file_name(result_.modules[place.module - 1]),
             {"libc.so", "libstdc++.so", "libc++", "libgcc_s.so", "ld-linux", "libasan.so", "libclang_rt."});
}

std::string Naming::thread(ThreadNumber number) const {
  const std::vector<Note>& notes = result_.notes;
  const auto latest = std::ranges::find(notes.rbegin(), notes.rend(), number, &Note::thread);
  std::string label = fmt::format("thread {}", raw(number));
  if (latest == notes.rend()) return label;
  if (thread_name_in(*latest) != thread_name_in(notes.front()))
    label += fmt::format(" ({})", support::printable(thread_name_in(*latest)));
  if (std::ranges::any_of(notes, [](const Note& note) { return raw(note.process) != 0; }))
    label += fmt::format(" of process {}", raw(latest->process));
  return label;
}

std::string Naming::variable(Place place) {
  symbols::ModuleSymbols* const module = module_of(place);
  const std::optional<std::string> name = module != nullptr ? module->variable_at(place.offset) : std::nullopt;
  return name ? fmt::format(" `{}`", support::printable(*name)) : "";
}

SourcePlace Naming::place_of(const Note& note) {
  // A crash or a race inside a mutex class is attributed to that class, and not to its caller.
  return first_own_place(frames_of(note), note.kind != Note::Kind::culprit && note.kind != Note::Kind::earlier_access);
}

SourcePlace Naming::first_own_place(std::span<const Place> frames, bool skips_wrappers) {
  std::optional<SourcePlace> in_a_wrapper;
  std::optional<Place> without_lines;
  for (const Place place : frames) {
    if (is_in_system_library(place)) continue;
    const std::vector<symbols::SourceLine> lines = module_of(place)->lines_at(place.offset);
    const std::vector<std::string> functions = module_of(place)->qualified_names_at(place.offset);
    if (!is_test_frameworks(functions.back())) without_lines = without_lines.value_or(place);
    for (std::size_t depth = 0; depth < lines.size(); ++depth) {
      if (!is_own_line(lines[depth]) || is_test_frameworks(functions[depth])) continue;
      SourcePlace own{lines[depth].brief(), lines[depth].text(), functions[depth]};
      const bool is_lambda = lines[depth].function.starts_with("operator()");
      if (!skips_wrappers || is_lambda || !symbols::is_named_like_a_wrapper(own.function)) return own;
      in_a_wrapper = std::move(own);
    }
  }
  if (in_a_wrapper) return *in_a_wrapper;
  if (!without_lines && (frames.empty() || module_of(frames.front()) == nullptr)) return {};
  const Place place = without_lines.value_or(frames.front());
  const std::string name = function_at(place);
  if (is_entry_point(name)) return {"the end of main"};
  return {name, "", without_lines ? module_of(place)->qualified_names_at(place.offset).back() : ""};
}

std::string Naming::function_at(Place code) {
  return module_of(code) == nullptr ? "" : support::printable(module_of(code)->site_at(code.offset));
}

std::string Naming::raw_place(Place place) const {
  return place.module == 0 || place.module > modules_.size()
             ? ""
             : fmt::format("{}+{:x} ", result_.modules[place.module - 1], place.offset);
}

std::string Naming::raw_place(const Note& note, std::size_t frames) const {
  std::string text;
  for (const Place place : frames_of(note)) {
    if (frames != 0 && !is_in_system_library(place)) text += raw_place(place), --frames;
  }
  return text;
}

std::vector<std::string> Naming::stack_of(const Note& note) {
  std::vector<std::string> stack;
  for (const Place place : frames_of(note)) {
    if (is_in_system_library(place)) continue;
    const std::vector<symbols::SourceLine> lines = module_of(place)->lines_at(place.offset);
    const std::vector<std::string> functions = module_of(place)->qualified_names_at(place.offset);
    for (std::size_t depth = 0; depth < lines.size(); ++depth) {
      if (is_own_line(lines[depth]) && !is_test_frameworks(functions[depth]))
        stack.push_back(support::printable(symbols::site_name(lines[depth])));
    }
    if (lines.empty() && !is_entry_point(function_at(place)) && !is_test_frameworks(functions.back()))
      stack.push_back(function_at(place));
  }
  return stack;
}

std::set<std::string> Naming::functions_on_stack(const Note& note) {
  std::set<std::string> functions;
  for (const Place place : frames_of(note)) {
    if (is_in_system_library(place)) continue;
    for (std::string& function : module_of(place)->qualified_names_at(place.offset))
      functions.insert(std::move(function));
  }
  return functions;
}

}  // namespace ringside::hunt
