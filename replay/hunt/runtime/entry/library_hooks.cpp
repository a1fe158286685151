// The C library functions that ThreadSanitizer's library intercepts in order to check what they read and write.
//
// A program that was linked with that library refers to them with no symbol version. Most of these hooks have their own
// version, in sanitizer_names.map, so only such a program binds to them, and other programs pay nothing.
#include <cxxabi.h>

#include <cstdarg>
#include <cstdio>
#include <string_view>

#include "hunt/runtime/entry/plain_access.hpp"

using namespace ringside::hunt;

namespace {

/// Reports the accesses of a library call that has returned.
class LibraryCall {
 public:
  explicit LibraryCall(Caller caller) noexcept : caller_(caller) {}

  void reads(const void* bytes, std::size_t size) const { access_by_library(bytes, size, Touch::read, caller_); }
  void writes(const void* bytes, std::size_t size) const { access_by_library(bytes, size, Touch::write, caller_); }
  void reads_text(const char* text, std::size_t most = SIZE_MAX) const { reads(text, extent_of(text, most)); }
  void writes_text(const char* text) const { writes(text, extent_of(text, SIZE_MAX)); }

  /// Reads both operands up to the first difference.
  void compares(const char* one, const char* other, std::size_t most, bool is_text, int case_bit = 0) const {
    std::size_t size = 0;
    while (size < most && (one[size] | case_bit) == (other[size] | case_bit) && (!is_text || one[size] != '\0')) ++size;
    reads(one, std::min(size + 1, most));
    reads(other, std::min(size + 1, most));
  }

  void searches(const char* text, const char* found) const {
    found != nullptr ? reads(text, found - text + 1) : reads_text(text);
  }

  /// Reads the strings that a printf reads. Stops at the first unknown conversion.
  void formats(const char* format, va_list rest) const {
    for (; *format != '\0'; ++format) {
      if (*format != '%') continue;
      if (*++format == '%') continue;
      std::size_t precision = SIZE_MAX;
      bool is_long_double = false;
      for (; *format != '\0' && is_among(*format, "#-+ '0123456789.*hlLqjzt"); ++format) {
        const int given = *format == '*' ? va_arg(rest, int) : 0;
        if (*format == '.') precision = 0;
        if (*format == '*' && precision == 0) precision = static_cast<std::size_t>(given);
        if (*format >= '0' && *format <= '9' && precision != SIZE_MAX) precision = 10 * precision + (*format - '0');
        is_long_double |= *format == 'L';
      }
      if (is_among(*format, "eEfFgGaA")) {
        // NOLINTNEXTLINE(bugprone-branch-clone): the types differ.
        is_long_double ? static_cast<void>(va_arg(rest, long double)) : static_cast<void>(va_arg(rest, double));
      } else if (is_among(*format, "diouxXcpns")) {
        const char* const argument = va_arg(rest, const char*);
        if (*format == 's' && format[-1] != 'l' && argument != nullptr) reads_text(argument, precision);
      } else if (*format != 'm') {
        return;
      }
    }
  }

 private:
  static bool is_among(char character, std::string_view all) noexcept {
    return std::ranges::count(all, character) != 0;
  }

  static std::size_t extent_of(const char* text, std::size_t most) noexcept {
    std::size_t size = 0;
    while (size < most && text[size] != '\0') ++size;
    return std::min(size + 1, most);
  }

  Caller caller_;
};

/// `print` is the real call. `buffer` is null when it prints to a stream.
template <typename Print>
int print_checked(Caller caller, char* buffer, std::size_t room, const char* format, va_list rest, Print print) {
  if (is_checked(caller)) {
    va_list copy;
    va_copy(copy, rest);
    LibraryCall(caller).formats(format, copy);
    va_end(copy);
  }
  const int length = print();
  if (is_checked(caller) && buffer != nullptr && length >= 0)
    LibraryCall(caller).writes(buffer, std::min<std::size_t>(length + 1, room));
  return length;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
// The headers overload some of these names, so each hook gets its symbol name from an asm label.
#define RINGSIDE_NEXT(name, hook) (reinterpret_cast<decltype(&hook)>(Real::address<Real::index_of(#name)>()))
#define RINGSIDE_NAMED(Result, name, parameters)              \
  RINGSIDE_HOOK Result hook_##name parameters __asm__(#name); \
  Result hook_##name parameters

/// The checks can use `call` and `result`.
#define RINGSIDE_CHECKED(Result, name, parameters, arguments, ...)                         \
  RINGSIDE_NAMED(Result, name, parameters) {                                               \
    Result const result = RINGSIDE_REAL_FOR_CALLER(name, hook_##name) arguments;           \
    if (const LibraryCall call(RINGSIDE_CALLER); is_checked(RINGSIDE_CALLER)) __VA_ARGS__; \
    return result;                                                                         \
  }

#define RINGSIDE_UNPACKED(...) __VA_ARGS__
#define RINGSIDE_PRINTS(name, list_name, parameters, arguments, buffer, room)               \
  RINGSIDE_NAMED(int, list_name, (RINGSIDE_UNPACKED parameters, va_list rest)) {            \
    return print_checked(RINGSIDE_CALLER, buffer, room, format, rest, [&] {                 \
      return RINGSIDE_NEXT(list_name, hook_##list_name)(RINGSIDE_UNPACKED arguments, rest); \
    });                                                                                     \
  }                                                                                         \
  RINGSIDE_NAMED(int, name, (RINGSIDE_UNPACKED parameters, ...)) {                          \
    va_list rest;                                                                           \
    va_start(rest, format);                                                                 \
    const int length = print_checked(RINGSIDE_CALLER, buffer, room, format, rest, [&] {     \
      return RINGSIDE_NEXT(list_name, hook_##list_name)(RINGSIDE_UNPACKED arguments, rest); \
    });                                                                                     \
    va_end(rest);                                                                           \
    return length;                                                                          \
  }

/// A hook that only forwards. Without it, an unversioned reference would bind to glibc's oldest version of the
/// function, which behaves differently.
#define RINGSIDE_CURRENT_VERSION(name)                                           \
  RINGSIDE_NAMED(long, name, (long a, long b, long c, long d, long e, long f)) { \
    return RINGSIDE_NEXT(name, hook_##name)(a, b, c, d, e, f);                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
using Text = const char*;
RINGSIDE_CHECKED(int, memcmp, (Text one, Text other, size_t size), (one, other, size), call.compares(one, other, size, false))
RINGSIDE_CHECKED(int, bcmp, (Text one, Text other, size_t size), (one, other, size), call.compares(one, other, size, false))
RINGSIDE_CHECKED(int, strcmp, (Text one, Text other), (one, other), call.compares(one, other, SIZE_MAX, true))
RINGSIDE_CHECKED(int, strncmp, (Text one, Text other, size_t most), (one, other, most), call.compares(one, other, most, true))
RINGSIDE_CHECKED(int, strcasecmp, (Text one, Text other), (one, other), call.compares(one, other, SIZE_MAX, true, 'a' - 'A'))
RINGSIDE_CHECKED(int, strncasecmp, (Text one, Text other, size_t most), (one, other, most), call.compares(one, other, most, true, 'a' - 'A'))

RINGSIDE_CHECKED(size_t, strlen, (Text text), (text), call.reads(text, result + 1))
RINGSIDE_CHECKED(size_t, strnlen, (Text text, size_t most), (text, most), call.reads_text(text, most))
RINGSIDE_CHECKED(Text, memchr, (Text bytes, int wanted, size_t size), (bytes, wanted, size), call.reads(bytes, result != nullptr ? result - bytes + 1 : size))
RINGSIDE_CHECKED(Text, strchr, (Text text, int wanted), (text, wanted), call.searches(text, result))
RINGSIDE_CHECKED(Text, strrchr, (Text text, int wanted), (text, wanted), call.reads_text(text))
RINGSIDE_CHECKED(Text, strstr, (Text text, Text wanted), (text, wanted), call.searches(text, result), call.reads_text(wanted))

RINGSIDE_CHECKED(Text, strcpy, (char* to, Text from), (to, from), call.reads_text(from), call.writes_text(to))
RINGSIDE_CHECKED(Text, strncpy, (char* to, Text from, size_t size), (to, from, size), call.reads_text(from, size), call.writes(to, size))
RINGSIDE_CHECKED(Text, strcat, (char* to, Text from), (to, from), call.reads_text(from), call.reads_text(to), call.writes_text(to + hook_strlen(to) - hook_strlen(from)))
RINGSIDE_CHECKED(Text, strdup, (Text text), (text), call.reads_text(text))
RINGSIDE_CHECKED(Text, strndup, (Text text, size_t most), (text, most), call.reads_text(text, most))

RINGSIDE_CHECKED(int, puts, (Text text), (text), call.reads_text(text))
RINGSIDE_CHECKED(int, fputs, (Text text, FILE* stream), (text, stream), call.reads_text(text))
RINGSIDE_CHECKED(Text, fgets, (char* line, int room, FILE* stream), (line, room, stream), result != nullptr ? call.writes_text(line) : void())
RINGSIDE_CHECKED(size_t, fread, (void* items, size_t size, size_t count, FILE* stream), (items, size, count, stream), call.writes(items, result * size))
RINGSIDE_NAMED(size_t, fwrite, (const void* items, size_t size, size_t count, FILE* stream)) {
  // Checked before the call, since a thread that reads the stream may then reuse the bytes.
  access_by_library(items, size * count, Touch::read, RINGSIDE_CALLER);
  return RINGSIDE_NEXT(fwrite, hook_fwrite)(items, size, count, stream);
}

RINGSIDE_PRINTS(printf, vprintf, (Text format), (format), nullptr, 0)
RINGSIDE_PRINTS(fprintf, vfprintf, (FILE* stream, Text format), (stream, format), nullptr, 0)
RINGSIDE_PRINTS(sprintf, vsprintf, (char* text, Text format), (text, format), text, SIZE_MAX)
RINGSIDE_PRINTS(snprintf, vsnprintf, (char* text, size_t room, Text format), (text, room, format), text, room)

RINGSIDE_CURRENT_VERSION(fmemopen) RINGSIDE_CURRENT_VERSION(glob) RINGSIDE_CURRENT_VERSION(glob64)
RINGSIDE_CURRENT_VERSION(posix_spawn) RINGSIDE_CURRENT_VERSION(posix_spawnp) RINGSIDE_CURRENT_VERSION(pthread_attr_getaffinity_np)
RINGSIDE_CURRENT_VERSION(pthread_getaffinity_np) RINGSIDE_CURRENT_VERSION(pthread_kill) RINGSIDE_CURRENT_VERSION(realpath)
RINGSIDE_CURRENT_VERSION(regexec) RINGSIDE_CURRENT_VERSION(sched_getaffinity)

// The sanitizer's library exports atexit, but libc.so does not: a program normally links its own copy.
RINGSIDE_NAMED(int, atexit, (void (*handler)())) { return abi::__cxa_atexit(reinterpret_cast<void (*)(void*)>(handler), nullptr, nullptr); }
// clang-format on

// A stream's lock is a recursive mutex inside the C library.
RINGSIDE_HOOK void flockfile(FILE* stream) noexcept { RINGSIDE_REAL(flockfile)(stream), acquire(stream); }
RINGSIDE_HOOK void funlockfile(FILE* stream) noexcept { release(stream), RINGSIDE_REAL(funlockfile)(stream); }
RINGSIDE_HOOK int ftrylockfile(FILE* stream) noexcept {
  const int result = RINGSIDE_REAL(ftrylockfile)(stream);
  if (result == 0) acquire(stream);
  return result;
}
