// Functions' names, and what a name says about whose code it is.
#pragma once

#include <string>
#include <string_view>

namespace ringside::symbols {

/// The name without its parameters, template arguments and return type, which can run to pages.
std::string brief_name(std::string name);
/// Demangles a C, C++ or Rust symbol, and shortens it as brief_name() does.
std::string brief_name_of_symbol(const std::string& symbol);

/// Whether it is in the standard library of C++ or Rust.
bool is_standard_function(std::string_view name);
/// Whether the name suggests a thin wrapper around a lock or a wait, such as `port::Mutex::Lock`,
/// `MutexLock::MutexLock` or `item_lock`.
bool is_named_like_a_wrapper(std::string_view name);

}  // namespace ringside::symbols
