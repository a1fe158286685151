#pragma once

#include "interpose/module.hpp"

namespace ringside::preload {

/// Whether the address is in one of the standard library's locking functions, such as std::mutex::lock when that is not
/// inlined. Each module's symbols are read once.
bool is_in_locking_library(const interpose::Module& module) noexcept;
void forget_modules() noexcept;

}  // namespace ringside::preload
