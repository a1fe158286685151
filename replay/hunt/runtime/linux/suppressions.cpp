#include "hunt/runtime/linux/suppressions.hpp"

#include "hunt/runtime/linux/baton.hpp"
#include "hunt/runtime/linux/notes.hpp"
#include "hunt/runtime/linux/text.hpp"

// A program may define these.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] const char* __tsan_default_suppressions();
extern "C" [[gnu::weak, gnu::visibility("default")]] const char* __tsan_default_options();
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace ringside::hunt {
namespace {

constinit std::string_view options_from_environment;
constinit std::string_view built_in_suppressions;
constinit decltype(RaceQuestion::options) all_options{};
constinit decltype(RaceQuestion::folder) first_folder{};

}  // namespace

void keep_sanitizer_options(char* const* environment) noexcept {
  constexpr std::string_view kStart = "TSAN_OPTIONS=";
  for (; *environment != nullptr; ++environment) {
    if (std::string_view(*environment).starts_with(kStart)) options_from_environment = *environment + kStart.size();
  }
}

bool find_suppressions() noexcept {
  if (__tsan_default_suppressions != nullptr) built_in_suppressions = __tsan_default_suppressions();
  put_text(options_from_environment,
           put_text(" ", put_text(__tsan_default_options != nullptr ? __tsan_default_options() : "", all_options)));
  system_call(SYS_getcwd, first_folder.data(), first_folder.size());
  return !built_in_suppressions.empty() ||
         std::string_view(all_options.data()).find("suppressions=") != std::string_view::npos;
}

bool ask_whether_suppressed(std::span<const std::uintptr_t> earlier, std::span<const std::uintptr_t> later,
                            std::uintptr_t address) noexcept {
  constexpr timespec kWaitTimeout{0, 10'000'000};
  RaceQuestion& question = scheduler->region.question;
  for (const bool is_later : {false, true}) {
    question.stacks[is_later ? 1 : 0].size = 0;
    for (const std::uintptr_t code : is_later ? later : earlier) question.stacks[is_later ? 1 : 0].push(place_of(code));
  }
  question.variable = place_of(address);
  put_text(all_options.data(), question.options);
  put_text(first_folder.data(), question.folder);
  put_text(built_in_suppressions, question.built_in);
  question.stage = RaceQuestion::Stage::asked;
  alert_server();
  for (; question.stage == RaceQuestion::Stage::asked; show_progress())
    interpose::futex_wait(&question.stage, raw(RaceQuestion::Stage::asked), &kWaitTimeout);
  return question.stage == RaceQuestion::Stage::suppressed;
}

}  // namespace ringside::hunt
