// Functions' names, and what a name says about whose code it is.
#pragma once

#include <string>
#include <string_view>

namespace ringside::symbols {

/// Without parameters, template arguments and a return type, which can run to pages.
std::string brief_name(std::string name);
/// The same from a symbol of C, C++ or Rust.
std::string brief_name_of_symbol(const std::string& symbol);

/// Whether it is in the standard library of C++ or Rust.
bool is_standard_function(std::string_view name);
/// Whether it only passes a lock or a wait on, as `port::Mutex::Lock`, `MutexLock::MutexLock` and `item_lock` do.
bool is_named_like_a_wrapper(std::string_view name);

}  // namespace ringside::symbols
