#include "hunt/naming.hpp"

#include <cstring>

#include <fmt/format.h>

#include "support/wording.hpp"

namespace ringside::hunt {
namespace {

std::string_view thread_name_in(const Note& note) {
  return {note.thread_name.data(), strnlen(note.thread_name.data(), note.thread_name.size())};
}

bool is_entry_point(std::string_view site) { return site.starts_with("_start+"); }

}  // namespace

Naming::Naming(const RunResult& result) : result_(result), modules_(result.modules.size()) {}

symbols::ModuleSymbols* Naming::module_of(Place place) {
  if (place.module == 0 || place.module > modules_.size()) return nullptr;
  std::optional<symbols::ModuleSymbols>& module = modules_[place.module - 1];
  if (!module) module.emplace(result_.modules[place.module - 1]);
  return &*module;
}

bool Naming::is_in_system_library(Place place) const {
  if (place.module == 0 || place.module > modules_.size()) return true;
  const std::string name = symbols::file_name(result_.modules[place.module - 1]);
  return std::ranges::any_of(
      std::array{"libc.so", "libstdc++.so", "libc++", "libgcc_s.so", "ld-linux", "libasan.so", "libclang_rt."},
      [&](const char* prefix) { return name.starts_with(prefix); });
}

std::string Naming::thread(ThreadNumber number) const {
  const auto latest = std::ranges::find(result_.notes.rbegin(), result_.notes.rend(), number, &Note::thread);
  std::string plain = fmt::format("thread {}", raw(number));
  if (latest == result_.notes.rend() || thread_name_in(*latest) == thread_name_in(result_.notes.front())) return plain;
  return fmt::format("{} ({})", plain, support::printable(thread_name_in(*latest)));
}

std::string Naming::variable(Place place) {
  symbols::ModuleSymbols* const module = module_of(place);
  const std::optional<std::string> name = module != nullptr ? module->variable_at(place.offset) : std::nullopt;
  return name ? fmt::format(" `{}`", support::printable(*name)) : "";
}

Naming::Line Naming::line_of(std::span<const Place> frames) {
  std::optional<Place> innermost;
  for (const Place place : frames) {
    if (is_in_system_library(place)) continue;
    innermost = innermost.value_or(place);
    if (const std::optional<symbols::UserLine> line =
            symbols::first_user_line(module_of(place)->lines_at(place.offset)))
      return {line->brief(), line->text()};
  }
  if (!innermost && (frames.empty() || module_of(frames.front()) == nullptr)) return {};
  const Place place = innermost.value_or(frames.front());
  const std::string name = module_of(place)->site_at(place.offset);
  return {is_entry_point(name) ? "the end of main" : support::printable(name)};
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
    for (const symbols::SourceLine& line : lines) {
      if (!symbols::is_system_header(line.path)) stack.push_back(support::printable(symbols::site_name(line)));
    }
    if (const std::string name = module_of(place)->site_at(place.offset); lines.empty() && !is_entry_point(name))
      stack.push_back(support::printable(name));
  }
  return stack;
}

}  // namespace ringside::hunt
