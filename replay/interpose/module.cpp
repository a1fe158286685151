#include "interpose/module.hpp"

#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace ringside::interpose {

Module::Module(const void* inside) noexcept {
  path[0] = '\0';
  dl_find_object found;
  if (_dl_find_object(const_cast<void*>(inside), &found) != 0) return;
  load_address = found.dlfo_link_map->l_addr;
  offset = reinterpret_cast<std::uintptr_t>(inside) - load_address;
  const char* const name = found.dlfo_link_map->l_name;
  if (name[0] == '\0') {
    path[static_cast<std::size_t>(std::max<ssize_t>(readlink("/proc/self/exe", path.data(), path.size() - 1), 0))] =
        '\0';
    return;
  }
  if (name[0] != '/' && getcwd(path.data(), path.size() - 1) != nullptr) std::strncat(path.data(), "/", 2);
  std::strncat(path.data(), name, path.size() - 1 - std::strlen(path.data()));
}

std::string_view library_name_of(const void* inside) noexcept {
  dl_find_object found;
  return _dl_find_object(const_cast<void*>(inside), &found) == 0 ? found.dlfo_link_map->l_name : "";
}

std::uintptr_t load_address_of(const void* inside) noexcept {
  dl_find_object found;
  return _dl_find_object(const_cast<void*>(inside), &found) == 0 ? found.dlfo_link_map->l_addr : ~std::uintptr_t{0};
}

}  // namespace ringside::interpose
