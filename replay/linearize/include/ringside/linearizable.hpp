// Checks that a concurrent structure behaves as if its operations ran one at a time.
//
// Build the program with ringside_add_check(). List each operation, on the structure and on a plain model. Scenarios
// are then generated, explored under the memory model, and shrunk.
#pragma once

#if !__has_include(<rapidcheck.h>)
#error "<ringside/linearizable.hpp> needs RapidCheck; on Debian, install librapidcheck-dev"
#endif

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <source_location>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <ringside/explore.hpp>
#include <ringside/linearizable/operations.hpp>

namespace ringside {

/// The largest scenario: calls on the structure's own thread, then on several at once, then on the first again.
struct ScenarioSizes {
  std::uint32_t threads = 3;
  std::uint32_t calls_per_thread = 3;
  std::uint32_t calls_before = 200;
  std::uint32_t calls_after = 16;
};

/// A scenario written by hand. To make a call, call what Linearizability::operation() returned.
struct WrittenScenario {
  struct Call {
    std::string operation;
    std::vector<std::shared_ptr<const detail::AnyValue>> arguments;
  };

  std::vector<Call> before{};
  std::vector<std::vector<Call>> threads{};
  std::vector<Call> after{};
};

namespace detail {

struct Invariant {
  std::string name;
  std::function<bool(void* structure)> holds;
};

struct Laws {
  /// Makes a structure, passes it to `use`, and destroys it.
  std::function<void(void (*use)(void* structure, void* context), void* context)> with_structure;
  std::function<std::shared_ptr<void>()> make_structure;
  std::function<std::shared_ptr<void>()> make_model;  ///< Empty with no model.
  std::deque<AnyOperation> operations;
  std::vector<Invariant> invariants;
  ScenarioSizes sizes;
  bool is_lock_free = false;
};

/// With no `scenario`, it generates them.
ExploreResult check_laws(const Laws& laws, const WrittenScenario* scenario, const ExploreOptions& options,
                         const std::source_location& call);

}  // namespace detail

/// What Linearizability::operation() returns, to say more about that operation.
template <typename Model, typename Result, typename... Generated>
class OperationRules {
 public:
  OperationRules(detail::Internal /*only Linearizability makes one*/, detail::AnyOperation& operation)
      : operation_(&operation) {}

  WrittenScenario::Call operator()(Generated... arguments) const {
    return {operation_->name, {std::make_shared<detail::Held<Generated>>(std::move(arguments))...}};
  }

  /// At most `threads` of the concurrent threads have this role, and each has no other.
  OperationRules& only_by(std::string role, std::uint32_t threads = 1) {
    operation_->role = std::move(role);
    operation_->threads_in_role = threads;
    return *this;
  }

  /// It is not thread-safe, so it is called only before and after the concurrent threads.
  OperationRules& only_alone() {
    operation_->is_only_alone = true;
    return *this;
  }

  /// On a concurrent thread, it may give this result for no reason, and then has no effect.
  template <typename Failure>
  OperationRules& may_fail_with(Failure failure) {
    operation_->is_failure = [failure](const detail::AnyValue& result) {
      return detail::value_in<Result>(result) == failure;
    };
    return *this;
  }

  /// It waits while `must_wait(model)` or `must_wait(model, arguments...)` holds.
  template <typename Predicate>
    requires(!std::is_void_v<Model>)
  OperationRules& blocks_while(Predicate must_wait) {
    operation_->may_block = true;
    operation_->blocks = [must_wait](void* model, [[maybe_unused]] detail::AnyArguments arguments) -> bool {
      if constexpr (std::is_invocable_v<const Predicate&, Model&>) {
        return std::invoke(must_wait, *static_cast<Model*>(model));
      } else {
        return detail::Caller<Model, Predicate, detail::TypeList<Generated...>>{must_wait}.call(model, arguments);
      }
    };
    return *this;
  }

  /// With no model: it may wait wherever it waits when the structure is run on one thread.
  OperationRules& may_block()
    requires std::is_void_v<Model>
  {
    operation_->may_block = true;
    return *this;
  }

 private:
  detail::AnyOperation* operation_;
};

/// With no `Model`, the structure run on one thread is its own.
template <typename Structure, typename Model = void>
class Linearizability {
 public:
  Linearizability() : Linearizability([] { return Structure(); }) {}
  /// A factory returns a new one by value, which works for a type that cannot be moved too.
  template <std::invocable MakeStructure>
  explicit Linearizability(MakeStructure make_structure) : Linearizability(make_structure, [] { return Model(); }) {}
  template <std::invocable MakeStructure, std::invocable MakeModel>
  Linearizability(MakeStructure make_structure, [[maybe_unused]] MakeModel make_model) {
    laws_.with_structure = [make_structure](void (*use)(void*, void*), void* context) {
      // A report can name the members of a local, but not those of a heap block.
      if constexpr (sizeof(Structure) <= kLargestLocal) {
        Structure structure = make_structure();
        use(std::addressof(structure), context);
      } else {
        use(std::unique_ptr<Structure>(new Structure(make_structure())).get(), context);
      }
    };
    laws_.make_structure = [make_structure] {
      struct Holder {
        Structure structure;
      };
      const std::shared_ptr<Holder> holder(new Holder{make_structure()});
      return std::shared_ptr<void>(holder, std::addressof(holder->structure));
    };
    if constexpr (!std::is_void_v<Model>)
      laws_.make_model = [make_model] { return std::shared_ptr<Model>(new Model(make_model())); };
  }

  /// Each callable takes the structure or the model, and then the arguments. Give a generator for each, or for none.
  template <typename OnStructure, typename OnModel, typename... Generated>
    requires(!std::is_void_v<Model>)
  auto operation(std::string name, OnStructure on_structure, OnModel on_model,
                 const rc::Gen<Generated>&... generators) {
    return add(std::move(name), on_structure, on_model, detail::parameters_of<Structure, OnStructure>(), generators...);
  }
  template <typename OnStructure, typename... Generated>
    requires std::is_void_v<Model>
  auto operation(std::string name, OnStructure on_structure, const rc::Gen<Generated>&... generators) {
    return add(std::move(name), on_structure, on_structure, detail::parameters_of<Structure, OnStructure>(),
               generators...);
  }

  /// `holds(structure)` must be true at the end of each execution, when no other thread is left.
  template <std::predicate<Structure&> Predicate>
  void invariant(std::string name, Predicate holds) {
    laws_.invariants.push_back({std::move(name), [holds](void* structure) -> bool {
                                  return std::invoke(holds, *static_cast<Structure*>(structure));
                                }});
  }

  /// Each call must be able to finish while the other threads are paused, unless its operation is declared to block.
  void require_lock_freedom() { laws_.is_lock_free = true; }

  void limit_scenarios(const ScenarioSizes& sizes) { laws_.sizes = sizes; }

  /// The bounds in the options are for all scenarios together. With none, it takes a few seconds.
  ExploreResult check(const ExploreOptions& options = {},
                      const std::source_location& call = std::source_location::current()) const {
    return detail::check_laws(laws_, nullptr, options, call);
  }

  /// Explores this scenario alone, as explore() would.
  ExploreResult check_scenario(const WrittenScenario& scenario, const ExploreOptions& options = {},
                               const std::source_location& call = std::source_location::current()) const {
    return detail::check_laws(laws_, &scenario, options, call);
  }

 private:
  static constexpr std::size_t kLargestLocal = std::size_t{16} << 10;

  template <typename OnStructure, typename OnModel, typename... Parameters, typename... Generated>
  auto add(std::string name, OnStructure on_structure, OnModel on_model, detail::TypeList<Parameters...> parameters,
           const rc::Gen<Generated>&... generators) {
    if constexpr (sizeof...(Generated) == 0 && sizeof...(Parameters) != 0) {
      const auto rules =
          add(std::move(name), on_structure, on_model, parameters, detail::default_generator<Parameters>()...);
      laws_.operations.back().has_default_generators = true;
      return rules;
    } else {
      using Actual = detail::Caller<Structure, OnStructure, detail::TypeList<Generated...>>;
      using Expected = detail::Caller<std::conditional_t<std::is_void_v<Model>, Structure, Model>, OnModel,
                                      detail::TypeList<Generated...>>;
      using Result = typename Actual::Result;
      static_assert(Actual::kIsVoid == Expected::kIsVoid,
                    "an operation returns a result on both the structure and the model, or on neither");
      detail::AnyOperation& added = laws_.operations.emplace_back();
      added.name = std::move(name);
      added.generators = {detail::erase_type(generators)...};
      added.on_structure = Actual{on_structure};
      added.result_size = sizeof(detail::Held<Result>);
      added.agree = [](const detail::AnyValue& actual, const detail::AnyValue& expected) -> bool {
        return detail::value_in<Result>(actual) == detail::value_in<typename Expected::Result>(expected);
      };
      if constexpr (std::is_void_v<Model>) {
        static_assert(std::is_copy_constructible_v<Result>, "with no model, return a result that can be copied");
        added.copy_result = [](const detail::AnyValue& result) -> detail::AnyValue* {
          return new detail::Held<Result>(detail::value_in<Result>(result));
        };
      } else {
        added.on_model = Expected{on_model};
      }
      return OperationRules<Model, Result, Generated...>({}, added);
    }
  }

  detail::Laws laws_;
};

}  // namespace ringside
