#include "hunt/search/race_suppressions.hpp"

#include <cstring>
#include <sstream>

#include <fmt/format.h>

#include "log/text/fields.hpp"
#include "log/text/line_reader.hpp"
#include "support/wording.hpp"
#include "symbols/source_map.hpp"

namespace ringside::hunt {
namespace {

template <std::size_t Size>
std::string text_in(const std::array<char, Size>& field) {
  return {field.data(), strnlen(field.data(), Size)};
}

/// The last value of `suppressions=`, which may be quoted.
std::string file_named_in(std::string_view options) {
  constexpr std::string_view kOption = "suppressions=";
  constexpr std::string_view kSeparators = " ,:\n\t\r";
  std::string_view file;
  for (std::size_t place = 0; (place = options.find(kOption, place)) != std::string_view::npos;
       place += kOption.size()) {
    if (place != 0 && kSeparators.find(options[place - 1]) == std::string_view::npos) continue;
    file = options.substr(place + kOption.size());
    const bool is_quoted = file.starts_with('"') || file.starts_with('\'');
    file = is_quoted ? file.substr(1, file.find(file[0], 1) - 1) : file.substr(0, file.find_first_of(kSeparators));
  }
  return std::string(file);
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

}  // namespace

bool matches_suppression(std::string_view pattern, std::string_view name) {
  bool is_anchored = pattern.starts_with('^');
  const bool must_end = pattern.ends_with('$');
  pattern = pattern.substr(is_anchored ? 1 : 0, pattern.size() - (is_anchored ? 1 : 0) - (must_end ? 1 : 0));
  for (std::size_t star = 0; (star = pattern.find('*')) != std::string_view::npos; is_anchored = false) {
    const std::size_t place = name.find(pattern.substr(0, star));
    if (place == std::string_view::npos || (is_anchored && place != 0)) return false;
    name.remove_prefix(place + star);
    pattern.remove_prefix(star + 1);
  }
  if (is_anchored) return must_end ? name == pattern : name.starts_with(pattern);
  return must_end ? name.ends_with(pattern) : name.find(pattern) != std::string_view::npos;
}

const std::vector<RaceSuppressions::Rule>& RaceSuppressions::rules_for(const RaceQuestion& question) {
  const std::string file = file_named_in(text_in(question.options));
  const std::string path = file.empty() ? "" : (std::filesystem::path(text_in(question.folder)) / file).string();
  const std::string built_in = text_in(question.built_in);
  const auto [entry, is_new] = rules_.try_emplace(path + '\n' + built_in);
  const auto add_rules = [&rules = entry->second](std::istream& input, const std::string& source) {
    log::LineReader lines(input);
    while (const std::optional<std::span<char>> text = lines.next()) {
      const std::string_view line = trimmed({text->data(), text->size()});
      if (line.empty() || line.starts_with('#')) continue;
      const std::size_t colon = line.find(':');
      if (colon == std::string_view::npos || colon + 1 == line.size())
        throw std::runtime_error(fmt::format("{}:{}: a suppression is TYPE:PATTERN, such as race:my_function",
                                             support::shown(source), lines.line()));
      const std::string type = log::lower_case(trimmed(line.substr(0, colon)));
      if (type == "race" || type == "race_top" || type == "called_from_lib")
        rules.push_back({type != "race", std::string(trimmed(line.substr(colon + 1)))});
    }
  };
  if (!is_new) return entry->second;
  std::istringstream own(built_in);
  add_rules(own, "__tsan_default_suppressions");
  if (path.empty()) return entry->second;
  std::ifstream input(path, std::ios::binary);
  if (!input) throw std::runtime_error(fmt::format("cannot read {}, which TSAN_OPTIONS names", support::shown(path)));
  add_rules(input, path);
  return entry->second;
}

const std::vector<std::string>& RaceSuppressions::names_at(const std::string& module, std::uint64_t offset,
                                                           bool is_variable) {
  const auto [entry, is_new] = names_.try_emplace({module, offset});
  std::vector<std::string>& names = entry->second;
  if (!is_new) return names;
  symbols::ModuleSymbols& symbols = modules_.try_emplace(module, module).first->second;
  names.push_back(module);
  if (is_variable) {
    const std::string variable = symbols.variable_at(offset).value_or("");
    names.push_back(variable.substr(0, variable.find('+')));
    return names;
  }
  for (const symbols::NamedFrame& frame : symbols.frames_at(offset)) names.push_back(frame.function);
  for (const symbols::SourceLine& line : symbols.lines_at(offset))
    names.insert(names.end(), {line.path, symbols::demangled(line.symbol.c_str())});
  return names;
}

bool RaceSuppressions::covers(const RaceQuestion& question, std::span<const ModulePath> modules) {
  const std::vector<Rule>& rules = rules_for(question);
  const auto is_named = [&](Place place, bool is_top_frame, bool is_variable) {
    if (place.module == 0 || place.module > modules.size()) return false;
    return std::ranges::any_of(
        names_at(text_in(modules[place.module - 1]), place.offset, is_variable), [&](const std::string& name) {
          return !name.empty() && std::ranges::any_of(rules, [&](const Rule& rule) {
            return (is_top_frame || !rule.is_for_top_frame) && matches_suppression(rule.pattern, name);
          });
        });
  };
  for (const auto& stack : question.stacks) {
    for (std::size_t depth = 0; depth < std::min<std::size_t>(stack.size, stack.items.size()); ++depth) {
      if (is_named(stack.items[depth], depth == 0, false)) return true;
    }
  }
  return is_named(question.variable, false, true);
}

}  // namespace ringside::hunt
