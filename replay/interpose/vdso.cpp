#include "interpose/vdso.hpp"

#include <elf.h>
#include <fcntl.h>
#include <sys/auxv.h>

#include <span>
#include <string_view>

#include "interpose/kernel.hpp"

namespace ringside::interpose {
namespace {

struct Function {
  std::string_view name;
  long number;  ///< The system call to make or, if negative, the error to return.
};

// glibc probes the vDSO's getrandom first, and falls back to the system call if that fails.
constexpr std::array<Function, 5> kFunctions{{{"__vdso_clock_gettime", SYS_clock_gettime},
                                              {"__vdso_gettimeofday", SYS_gettimeofday},
                                              {"__vdso_time", SYS_time},
                                              {"__vdso_getcpu", SYS_getcpu},
                                              {"__vdso_getrandom", -ENOSYS}}};

constinit std::uintptr_t vdso_begin = 0;
constinit std::uintptr_t vdso_bytes = 0;

/// `mov $number, %eax; syscall; ret`, or `mov $number, %rax; ret`.
std::uint64_t code_for(long number) noexcept {
  const std::uint64_t operand = static_cast<std::uint32_t>(number);
  return number >= 0 ? 0xC3'050F'0000'0000'B8 | operand << 8 : 0xC3'0000'0000'C0C748 | operand << 24;
}

}  // namespace

bool turn_vdso_into_system_calls() noexcept {
  const std::uintptr_t base = getauxval(AT_SYSINFO_EHDR);
  if (base == 0) return true;
  const Elf64_Ehdr& header = *pointer_to<Elf64_Ehdr>(base);
  const std::span<const Elf64_Shdr> sections(pointer_to<Elf64_Shdr>(base + header.e_shoff), header.e_shnum);
  vdso_begin = base;
  vdso_bytes = header.e_shoff;
  // The vDSO's pages may be sealed against mprotect. Writing through /proc/self/mem, as a debugger does, still works.
  const long memory = system_call(SYS_open, "/proc/self/mem", O_WRONLY);
  bool has_worked = memory >= 0;
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_DYNSYM) continue;
    for (const Elf64_Sym& symbol :
         std::span(pointer_to<Elf64_Sym>(base + section.sh_offset), section.sh_size / sizeof(Elf64_Sym))) {
      for (const Function& function : kFunctions) {
        if (function.name != pointer_to<char>(base + sections[section.sh_link].sh_offset + symbol.st_name)) continue;
        const std::uint64_t code = code_for(function.number);
        has_worked &= system_call(SYS_pwrite64, memory, &code, sizeof code, base + symbol.st_value) == sizeof code;
      }
    }
  }
  system_call(SYS_close, memory);
  return has_worked;
}

void return_if_in_vdso(ucontext_t& frame) noexcept {
  greg_t* const registers = frame.uc_mcontext.gregs;
  if (static_cast<std::uintptr_t>(registers[REG_RIP]) - vdso_begin >= vdso_bytes) return;
  // Unpatched vDSO code makes system calls too, so check that this is one of the patches.
  if (*pointer_to<std::uint64_t>(registers[REG_RIP] - 7) != code_for(registers[REG_RAX])) return;
  registers[REG_RIP] = *pointer_to<greg_t>(registers[REG_RSP]);
  registers[REG_RSP] += sizeof(greg_t);
}

}  // namespace ringside::interpose
