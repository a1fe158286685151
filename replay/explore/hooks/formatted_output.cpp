#include "explore/hooks/formatted_output.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "explore/hooks/hook.hpp"

namespace ringside::explorer {
namespace {

/// A va_list, as the x86-64 ABI lays it out.
struct VariadicArguments {
  static constexpr unsigned kEndOfIntegers = 6 * 8;
  static constexpr unsigned kEndOfFloats = kEndOfIntegers + 8 * 16;

  Address next_word() {
    if (integer_offset < kEndOfIntegers)
      return *pointer_to<Address>(registers + std::exchange(integer_offset, integer_offset + 8));
    return *pointer_to<Address>(std::exchange(stack, stack + 8));
  }

  void skip_float(bool is_long) {
    if (is_long) {
      stack = rounded_up(stack, 16) + 16;
    } else if (float_offset < kEndOfFloats) {
      float_offset += 16;
    } else {
      stack += 8;
    }
  }

  unsigned integer_offset;
  unsigned float_offset;
  Address stack;
  Address registers;
};

void observe_values(Thread& thread, const char* format, VariadicArguments values) {
  library_access(thread, format, std::strlen(format) + 1, Touch::read);
  while ((format = std::strchr(format, '%')) != nullptr) {
    const std::string_view options(format + 1, std::strspn(format + 1, "-+ #'I0123456789.*$hlLqjzZt"));
    const char conversion = format[options.size() + 1];
    if (options.find('$') != std::string_view::npos) refuse(thread, "a format with numbered arguments");
    if (conversion == '\0') return;
    format += options.size() + 2;
    const std::size_t dot = options.find('.');
    if (options.substr(0, dot).find('*') != std::string_view::npos) values.next_word();
    int precision = -1;
    if (dot != std::string_view::npos) {
      const char* const digits = options.data() + dot + 1;
      precision = *digits == '*' ? static_cast<int>(values.next_word()) : std::atoi(digits);
    }
    if (conversion == '%' || conversion == 'm') continue;
    if (std::strchr("aAeEfFgG", conversion) != nullptr) {
      values.skip_float(options.ends_with('L'));
      continue;
    }
    const char* const target = pointer_to<const char>(values.next_word());
    if (conversion == 'n') library_access(thread, target, 1, Touch::write);
    if (conversion == 's' && target != nullptr) {
      const std::size_t limit = precision < 0 ? ~std::size_t{0} >> 1 : static_cast<std::size_t>(precision);
      library_access(thread, target, std::min(strnlen(target, limit) + 1, limit), Touch::read);
    }
  }
}

}  // namespace

void observe_format(Thread& thread, const SavedRegisters& call, int position) {
  observe_values(thread, call.pointer<const char>(position),
                 {static_cast<unsigned>(position + 1) * 8, VariadicArguments::kEndOfIntegers,
                  address_of(&call.caller + 1), address_of(call.arguments)});
}

void observe_format_list(Thread& thread, const SavedRegisters& call, int position) {
  observe_values(thread, call.pointer<const char>(position), *call.pointer<VariadicArguments>(position + 1));
}

}  // namespace ringside::explorer
