// A structure's operations, with their types erased. Nothing here is public.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <new>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <ringside/linearizable/values.hpp>

namespace ringside::detail {

using AnyArguments = const AnyValue* const*;
/// Calls an operation on a structure or a model. The result, which is null for `void`, is made in `storage`, or
/// with `new` if that is null.
using AnyCall = std::function<AnyValue*(void* target, AnyArguments arguments, void* storage)>;
inline constexpr std::size_t kStorageAlignment = 128;

struct AnyOperation {
  std::string name;
  std::vector<AnyGenerator> generators;
  bool has_default_generators = false;
  AnyCall on_structure;
  AnyCall on_model;
  std::size_t result_size = 0;
  bool (*agree)(const AnyValue& of_structure, const AnyValue& of_model) = nullptr;
  AnyValue* (*copy_result)(const AnyValue& result) = nullptr;  ///< Only with no model.
  std::function<bool(const AnyValue& result)> is_failure;
  std::function<bool(void* model, AnyArguments arguments)> blocks;
  bool may_block = false;
  bool is_only_alone = false;
  std::string role;
  std::uint32_t threads_in_role = 0;
};

template <typename... Types>
struct TypeList {};

template <typename Result, typename Class, typename... Parameters>
TypeList<std::remove_cvref_t<Parameters>...> parameters_in(Result (Class::*)(Parameters...));
template <typename Result, typename Class, typename... Parameters>
TypeList<std::remove_cvref_t<Parameters>...> parameters_in(Result (Class::*)(Parameters...) const);
template <typename Result, typename... Parameters>
TypeList<std::remove_cvref_t<Parameters>...> parameters_in(Result (*)(Parameters...));
template <typename First, typename... Others>
TypeList<Others...> without_first(TypeList<First, Others...>);

/// The types of the parameters that follow the target.
template <typename Target, typename Callable>
auto parameters_of() {
  if constexpr (std::is_member_function_pointer_v<Callable>) {
    return decltype(parameters_in(Callable{})){};
  } else if constexpr (std::is_pointer_v<Callable>) {
    return decltype(without_first(parameters_in(Callable{}))){};
  } else if constexpr (requires { &Callable::operator(); }) {
    return decltype(without_first(parameters_in(&Callable::operator()))){};
  } else {
    static_assert(
        requires { parameters_in(&Callable::template operator()<Target>); },
        "only the first parameter of an operation may be auto");
    return decltype(without_first(parameters_in(&Callable::template operator()<Target>))) {};
  }
}

template <typename Target, typename Callable, typename GeneratedTypes,
          typename Parameters = decltype(parameters_of<Target, Callable>())>
struct Caller;

/// Calls the callable with a target and arguments whose types were erased.
template <typename Target, typename Callable, typename... Generated, typename... Parameters>
struct Caller<Target, Callable, TypeList<Generated...>, TypeList<Parameters...>> {
  static_assert(
      sizeof...(Generated) == sizeof...(Parameters),
      "an operation takes the same arguments on the structure and the model, and a generator for each or none");
  static_assert(std::is_invocable_v<Callable&, Target&, Parameters...>,
                "an operation takes its arguments as inputs, and returns what it finds");

  decltype(auto) call(void* target, [[maybe_unused]] AnyArguments arguments) {
    return [&]<std::size_t... kPlaces>(std::index_sequence<kPlaces...>) {
      return std::invoke(callable, *static_cast<Target*>(target),
                         make_argument<Parameters>(value_in<Generated>(*arguments[kPlaces]))...);
    }(std::index_sequence_for<Parameters...>{});
  }

  using Returned = std::decay_t<std::invoke_result_t<Callable&, Target&, Parameters...>>;
  static constexpr bool kIsVoid = std::is_void_v<Returned>;
  using Result = decltype(detail::comparable(std::declval<std::conditional_t<kIsVoid, std::nullptr_t, Returned>>()));

  static_assert(alignof(Result) <= kStorageAlignment);

  AnyValue* operator()(void* target, AnyArguments arguments, [[maybe_unused]] void* storage) {
    if constexpr (kIsVoid) {
      call(target, arguments);
      return nullptr;
    } else {
      Result result = detail::comparable(call(target, arguments));
      return storage != nullptr ? new (storage) Held<Result>(std::move(result)) : new Held<Result>(std::move(result));
    }
  }

  Callable callable;
};

}  // namespace ringside::detail
