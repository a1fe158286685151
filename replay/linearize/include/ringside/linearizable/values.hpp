// The arguments and results of operations, with their types erased. Nothing here is public.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <rapidcheck.h>

namespace ringside::detail {

template <typename Type, template <typename...> typename Template>
inline constexpr bool kIsA = false;
template <template <typename...> typename Template, typename... Parts>
inline constexpr bool kIsA<Template<Parts...>, Template> = true;

template <typename Type>
std::string text_of(const Type& value) {
  if constexpr (kIsA<Type, std::optional>) {
    return value ? detail::text_of(*value) : "none";
  } else if constexpr (std::is_same_v<Type, const char*>) {
    return value != nullptr ? rc::toString(std::string(value)) : "0";
  } else if constexpr (std::is_pointer_v<Type>) {
    // RapidCheck would read what it points to.
    return rc::toString(reinterpret_cast<std::uintptr_t>(value));
  } else if constexpr (std::is_enum_v<Type> && !rc::detail::IsStreamInsertible<Type>::value) {
    return rc::toString(static_cast<std::underlying_type_t<Type>>(value));
  } else {
    return rc::toString(value);
  }
}

class AnyValue {
 public:
  virtual ~AnyValue() = default;
  [[nodiscard]] virtual std::string text() const = 0;
};

template <typename Type>
struct Held final : AnyValue {
  explicit Held(Type held) : value(std::move(held)) {}
  [[nodiscard]] std::string text() const override { return detail::text_of(value); }

  Type value;
};

template <typename Type>
const Type& value_in(const AnyValue& any) {
  return static_cast<const Held<Type>&>(any).value;
}

/// Smart pointers from the structure and the model are never equal, so what they point to stands for them.
template <typename Element>
auto comparable(const std::shared_ptr<Element>& result) {
  return result ? std::optional(*result) : std::nullopt;
}

template <typename Result>
  requires(!kIsA<Result, std::shared_ptr>)
auto comparable(Result result) {
  if constexpr (kIsA<Result, std::unique_ptr> || kIsA<Result, std::optional>) {
    using Inner = std::optional<decltype(detail::comparable(std::move(*result)))>;
    return result ? Inner(std::in_place, detail::comparable(std::move(*result))) : Inner();
  } else {
    return result;
  }
}

/// Each call gets an argument of its own, so a parameter that can only be moved is made from a plainer value.
template <typename Parameter, typename Generated>
Parameter make_argument(const Generated& value) {
  if constexpr (kIsA<Parameter, std::unique_ptr>) {
    using Element = typename Parameter::element_type;
    return Parameter(new Element(make_argument<Element>(value)));
  } else {
    return static_cast<Parameter>(value);
  }
}

/// At this size a default generator gives many values, to fill a structure with.
inline constexpr int kWideSize = rc::kNominalSize + 1;

/// From `first` up to but not at `end`, or at kWideSize `wide_end`.
template <typename Number>
rc::Gen<Number> few_or_many(Number first, Number end, Number wide_end) {
  return [=](const rc::Random& random, int size) {
    return rc::gen::inRange(first, size == kWideSize ? wide_end : end)(random,
                                                                       size == kWideSize ? rc::kNominalSize : size);
  };
}

/// Few values, so that they collide, and no zero, which many structures keep for "nothing".
template <typename Parameter>
auto default_generator() {
  if constexpr (kIsA<Parameter, std::unique_ptr>) {
    return default_generator<typename Parameter::element_type>();
  } else if constexpr (std::is_same_v<Parameter, bool>) {
    return rc::gen::arbitrary<bool>();
  } else if constexpr (std::is_arithmetic_v<Parameter> || !std::is_copy_constructible_v<Parameter>) {
    return few_or_many(1, 5, sizeof(Parameter) == 1 ? 128 : 1000);
  } else if constexpr (std::is_same_v<Parameter, std::string> || std::is_same_v<Parameter, std::string_view>) {
    return rc::gen::map(few_or_many<char>('a', 'e', '~'), [](char letter) { return std::string(1, letter); });
  } else {
    return rc::gen::scale(0.04, rc::gen::arbitrary<Parameter>());
  }
}

using AnyGenerator = rc::Gen<std::shared_ptr<const AnyValue>>;

template <typename Generated>
AnyGenerator erase_type(rc::Gen<Generated> generator) {
  static_assert(std::is_copy_constructible_v<Generated>,
                "generate a value that can be copied, and make the one that cannot from it in the operation");
  return rc::gen::map(std::move(generator), [](Generated value) -> std::shared_ptr<const AnyValue> {
    return std::make_shared<Held<Generated>>(std::move(value));
  });
}

}  // namespace ringside::detail
