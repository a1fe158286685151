#include "explore/hooks/import_rules.hpp"

#include <algorithm>
#include <array>

#include "explore/hooks/observers.hpp"
#include "explore/hooks/test_frameworks.hpp"

namespace ringside::explorer {
namespace {

// In these lists a name that ends with `*` is a prefix. A user's function could have the same name, so a name with no
// leading underscore matches only in the C library. The names in kOfOtherLibraries match anywhere.
constexpr std::string_view kOfOtherLibraries = "atexit jump_fcontext ontop_fcontext GOMP_* llvm_gcda_* llvm_gcov_*";

constexpr std::string_view kRefused =
    "fork vfork _Fork clone exec* fexecve system popen posix_spawn* daemon wait waitpid waitid wait3 wait4 "
    "pthread_cancel pthread_kill pthread_sigqueue pthread_tryjoin_np pthread_timedjoin_np pthread_clockjoin_np "
    "ppoll pselect epoll_wait epoll_pwait* pause sigsuspend sigwait* sigtimedwait "
    "alarm setitimer timer_create aio_* lio_listio* sem_open shmat semop mremap mprotect "
    "setcontext swapcontext jump_fcontext ontop_fcontext GOMP_* __kmpc_* _ITM_* "
    // libatomic's calls for objects that are not aligned.
    "__atomic_load_* __atomic_store_* __atomic_exchange_* __atomic_compare_exchange_* __atomic_fetch_* __atomic_add_* "
    "__atomic_sub_* __atomic_and_* __atomic_or_* __atomic_xor_* __atomic_nand_* __atomic_test_and_set_* __sync_*";

constexpr std::string_view kHarmless =
    // What the compiler calls by itself.
    "__cxa_* _Unwind_* __gxx_personality_v0 __gcc_personality_v0 __dynamic_cast __tls_get_addr __stack_chk_fail "
    "__libc_start_main __gmon_start__ __gcov* llvm_gc* __popcount* __clz* __ctz* __parity* __div* __udiv* __mod* "
    "__umod* __mul* "
    "__fix* __float* __powi* __cpu_indicator_init __atomic_is_lock_free __atomic_feraiseexcept _ZTH* "
    // A hook has seen these calls, and passes them on.
    "memmove memset __libc_malloc __libc_calloc __libc_memalign __libc_realloc __libc_free "
    // Arithmetic.
    "abs labs llabs div ldiv lldiv ffs* fabs* ceil* floor* round* lround* llround* trunc truncf truncl rint* lrint* "
    "llrint* nearbyint* "
    "fmod* remainder* fmin* fmax* fma fmaf fdim* sqrt* cbrt* hypot* pow powf powl exp expf expl exp2* expm1* log logf "
    "logl log2* log10* "
    "log1p* logb* ilogb* ldexp* scalbn* sin sinf sinl sinh* cos cosf cosl cosh* tan tanf tanl tanh* asin* acos* atan* "
    "erf* "
    "nextafter* copysign* nan nanf isnan* isinf* __isnan* __isinf* htonl htons ntohl ntohs "
    "isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit tolower toupper "
    "__ctype_* "
    // What belongs to the calling thread, or never changes.
    "__errno_location abort setjmp _setjmp __sigsetjmp longjmp _longjmp siglongjmp strerror getenv secure_getenv "
    "getpid getuid "
    "getpagesize sysconf get_nprocs* getauxval sched_getaffinity __sched_cpucount sched_get_priority_* pthread_self "
    "pthread_equal "
    "pthread_getspecific tss_get thrd_current thrd_equal pthread_attr_* pthread_mutexattr_* pthread_condattr_* "
    "pthread_rwlockattr_* pthread_barrierattr_* pthread_setname_np pthread_getname_np pthread_getschedparam "
    "pthread_sigmask "
    "pthread_setcancelstate "
    "sigemptyset sigfillset sigaddset sigdelset "
    // These call back into the body, or into a hook, for all that they share.
    "bsearch __once_proxy _ZNSt6thread* _ZNSt18condition_variable* _ZSt25notify_all_at_thread_exit* "
    "_ZNSt11this_thread* "
    "_ZNSt13__future_base* _ZNSt28__atomic_futex_unsigned_base* _ZNSt6chrono3_V2* "
    "_ZNSt10_Sp_locker* "
    // Exceptions, and their types.
    "_ZSt9terminatev _ZSt18uncaught_exception* _ZSt19uncaught_exceptions* _ZNSt15__exception_ptr* "
    "_ZNKSt15__exception_ptr* "
    "_ZSt21__glibcxx_assert_fail* _ZNSt9exception* _ZNKSt9exception* _ZNSt9bad_alloc* _ZNSt8bad_cast* "
    "_ZNSt11logic_error* "
    "_ZNKSt11logic_error* _ZNSt13runtime_error* _ZNKSt13runtime_error* _ZNSt12out_of_range* _ZNSt12length_error* "
    "_ZNSt12domain_error* _ZNSt16invalid_argument* _ZNSt11range_error* _ZNSt14overflow_error* _ZNSt15underflow_error* "
    "_ZNSt12system_error* _ZNSt12future_error* _ZNSt16nested_exception* _ZNSt3_V2* _ZSt15future_categoryv "
    "_ZNKSt9type_info* "
    "_ZNSt19_Sp_make_shared_tag* _ZNSaI* "
    // What a check of GoogleTest calls when it passes.
    "_ZN7testing15AssertionResult* _ZN7testing16AssertionSuccess* _ZN7testing8internal6IsTrue* "
    "_ZN7testing8internal10AlwaysTrue* _ZNSt8ios_base4Init* fileno isatty";

constexpr std::string_view kStateful =
    // Output, which the C library locks and the body cannot read back.
    "putchar putc fputc fflush flockfile funlockfile atexit _ZNSt13random_device* "
    // Streams are observed where they are written to.
    "_ZNSt8ios_base* _ZNSt9basic_ios* _ZNKSt9basic_ios* _ZNSt6locale* _ZNKSt5ctype* _ZNSd* _ZNSt15basic_streambuf* "
    "_ZNSt7__cxx1115basic_stringbuf* _ZNKSt7__cxx1115basic_stringbuf* _ZNSt7__cxx1118basic_stringstream* "
    "_ZNSt7__cxx1119basic_istringstream* _ZNKSt7__cxx1119basic_istringstream* "
    "_ZNKSt7__cxx1118basic_stringstream* _ZNSt7__cxx1119basic_ostringstream* _ZNKSt7__cxx1119basic_ostringstream* "
    // The check's own tools.
    "_ZN8ringside6detail7explore* _ZN8ringside6detail12audit_orders* _ZN7testing8internal* _ZNK7testing8internal* "
    "_ZN7testing7MessageC* _ZNK7testing7Message9GetString* "
    "_ZN7testing16AssertionFailure* _ZN7testing11ScopedTrace* _ZN7testing7MatcherI* _ZN7testing4Test15HasFatalFailure* "
    "_ZN7testing4Test18HasNonfatalFailure* _ZN5Catch* _ZNK5Catch* _ZN7doctest* _ZNK7doctest*";

bool lists(std::string_view list, std::string_view symbol) {
  for (std::size_t begin = 0, end = 0; begin < list.size(); begin = end + 1) {
    end = std::min(list.find(' ', begin), list.size());
    const std::string_view name = list.substr(begin, end - begin);
    if (name.ends_with('*') ? symbol.starts_with(name.substr(0, name.size() - 1)) : symbol == name) return true;
  }
  return false;
}

}  // namespace

ImportRule rule_for(std::string_view symbol, bool is_of_c_library) {
  using Kind = ImportRule::Kind;
  if (!symbol.starts_with('_') && !is_of_c_library && !lists(kOfOtherLibraries, symbol)) return {Kind::unknown};
  if (judge_for(symbol) != nullptr) return {Kind::judged};
  if (lists(kRefused, symbol)) return {Kind::refused};
  for (const Observer& observer : observers()) {
    if (lists(observer.names, symbol)) return {Kind::observed, observer.observe};
  }
  const bool only_throws = symbol.starts_with("_ZSt") && symbol.find("__throw_") == 6;
  if (only_throws || lists(kHarmless, symbol)) return {Kind::harmless};
  return {lists(kStateful, symbol) ? Kind::stateful : Kind::unknown};
}

}  // namespace ringside::explorer
