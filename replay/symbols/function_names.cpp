#include "symbols/function_names.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <vector>

#include "symbols/source_map.hpp"

namespace ringside::symbols {
namespace {

bool is_digit(char character) { return character >= '0' && character <= '9'; }

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (std::size_t place = 0; (place = text.find(from, place)) != std::string::npos; place += to.size())
    text.replace(place, from.size(), to);
}

/// The path of a symbol in Rust's `_R` mangling, where each name is prefixed by its length. The path stops at the first
/// generic argument, or at the instantiating crate.
std::string rust_path(std::string_view symbol) {
  std::string path;
  for (symbol.remove_prefix(2); !symbol.empty() && symbol[0] != '.';) {
    if (symbol[0] == 'C' && !path.empty()) break;
    if (is_digit(symbol[0])) {
      std::size_t length = 0;
      symbol.remove_prefix(
          symbol[0] == '0' ? 1 : std::from_chars(symbol.begin(), symbol.end(), length).ptr - symbol.begin());
      if (symbol.starts_with('_')) symbol.remove_prefix(1);
      if (length != 0) path += (path.empty() ? "" : "::") + std::string(symbol.substr(0, length));
      symbol.remove_prefix(std::min(length, symbol.size()));
    } else {
      const std::size_t skipped = symbol[0] == 's' || symbol[0] == 'B' ? symbol.find('_') : symbol[0] == 'N' ? 1 : 0;
      symbol.remove_prefix(std::min(skipped, symbol.size() - 1) + 1);
    }
  }
  return path;
}

/// Rust's legacy mangling is C++'s, plus a trailing hash and its own escapes. This removes both.
std::string without_rust_escapes(std::string name) {
  constexpr std::size_t kHashLength = 19;
  name.erase(std::min(name.find(" ("), name.size()));
  if (name.size() <= kHashLength || name.compare(name.size() - kHashLength, 3, "::h") != 0) return name;
  name.resize(name.size() - kHashLength);
  // `<Type as Trait>::method` becomes `Type::method`.
  if (name.starts_with("_$LT$") && name.find("$u20$as$u20$") < name.find("::"))
    name = name.substr(5, name.find("$u20$as$u20$") - 5) + name.substr(name.find("::"));
  for (const auto& [from, to] :
       {std::pair{"$LT$", "<"}, {"$GT$", ">"}, {"..", "::"}, {"_$u7b$$u7b$", "{"}, {"$u7d$$u7d$", "}"}})
    replace_all(name, from, to);
  return name;
}

/// Splits a name into lower-case words: `try_RWLock2` gives try, rw and lock.
std::vector<std::string> words_in(std::string_view name) {
  const auto is_upper = [&](std::size_t place) {
    return place < name.size() && name[place] >= 'A' && name[place] <= 'Z';
  };
  const auto is_lower = [&](std::size_t place) {
    return place < name.size() && name[place] >= 'a' && name[place] <= 'z';
  };
  std::vector<std::string> words;
  for (std::size_t place = 0; place < name.size(); ++place) {
    if (!is_upper(place) && !is_lower(place)) continue;
    const bool continues =
        is_lower(place) ? is_lower(place - 1) || is_upper(place - 1) : is_upper(place - 1) && !is_lower(place + 1);
    if (!continues) words.emplace_back();
    words.back() += static_cast<char>(std::tolower(name[place]));
  }
  return words;
}

/// A list of words, with a space before and after each.
using Words = std::string_view;

bool is_among(Words words, const std::string& word) { return words.find(' ' + word + ' ') != Words::npos; }

constexpr Words kPrimitives =
    " lock locker mutex mtx rwlock spinlock latch guard cond condvar cv condition semaphore sem futex monitor critical "
    "waiter parker rwmutex rw ";
constexpr Words kLockVerbs =
    " lock unlock trylock rdlock wrlock timedlock wait timedwait acquire release enter leave exit signal broadcast "
    "notify post wake park unpark init new ";
constexpr Words kQualifiers =
    " impl internal slow slowpath path loop contended timed for until shared read write rd wr try all one var variable "
    "section base low and t ";
/// A name with one of these words, such as `update_under_lock`, does real work and is not a wrapper.
constexpr Words kConnectives = " with under in hold holding holds while without after before then ";

}  // namespace

std::string brief_name(std::string name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (std::size_t place = 0; (place = name.find(kAnonymous)) != std::string::npos;)
    name.erase(place, kAnonymous.size());
  std::string kept;
  int depth = 0;
  for (const char character : name) {
    if (character == '<' || character == '(' || character == '[') ++depth;
    if (depth == 0) kept += character;
    if (depth > 0 && (character == '>' || character == ')' || character == ']')) --depth;
  }
  if (kept.ends_with(" const")) kept.resize(kept.rfind(' '));
  kept.erase(kept.find_last_not_of(' ') + 1);
  return kept.substr(kept.rfind(' ') + 1);
}

std::string brief_name_of_symbol(const std::string& symbol) {
  const std::string unversioned = symbol.substr(0, symbol.find('@'));
  return symbol.starts_with("_R") ? rust_path(unversioned)
                                  : brief_name(without_rust_escapes(demangled(unversioned.c_str())));
}

bool is_standard_function(std::string_view name) {
  return std::ranges::any_of(
      std::array{"std::", "__gnu_cxx::", "__gthread_", "core::", "alloc::", "ringside::detail::"},
      [&](std::string_view prefix) { return name.starts_with(prefix); });
}

bool is_named_like_a_wrapper(std::string_view name) {
  const std::size_t colons = name.rfind("::");
  const std::string_view scope = colons == std::string_view::npos ? "" : name.substr(0, colons);
  const auto core_of = [](std::string_view part) {
    std::vector<std::string> words = words_in(part.substr(part.rfind(':') + 1));
    while (!words.empty() && is_among(kQualifiers, words.back())) words.pop_back();
    return words;
  };
  const std::vector<std::string> of_class = core_of(scope);
  if (!of_class.empty() && is_among(kPrimitives, of_class.back())) return true;
  const std::vector<std::string> words = core_of(name);
  const auto has_any = [&](Words some) {
    return std::ranges::any_of(words, [&](const std::string& word) { return is_among(some, word); });
  };
  if (words.empty() || has_any(kConnectives)) return false;
  const std::string& last = words.back();
  if (last.ends_with("lock") && is_among(kLockVerbs, last)) return true;
  // A constructor, where the debug information gives no class.
  if (is_among(kPrimitives, last) && scope.empty() && std::isupper(static_cast<unsigned char>(name[0])) != 0)
    return true;
  return is_among(kLockVerbs, last) && has_any(kPrimitives);
}

}  // namespace ringside::symbols
