/* ringside_add_check() includes this before each source of a check. It keeps the code as it ships, and shows the
 * explorer what the compiler's instrumentation leaves out. It is C, since a check may have C sources. */
#pragma GCC system_header

/* Libraries switch to stronger memory orders when they detect ThreadSanitizer, so it is hidden from them. libstdc++ is
 * still told: otherwise shared_ptr reads its two counts as one word, which the memory model does not define. */
#undef __SANITIZE_THREAD__
#define _GLIBCXX_TSAN 1

/* __has_extension answers as __has_feature does, apart from the features of C that C++ has as extensions. */
#if defined(__has_feature) && defined(__has_extension)
#define RINGSIDE_HIDDEN_thread_sanitizer ~, 0
#define RINGSIDE_HIDDEN___thread_sanitizer__ ~, 0
#ifdef __cplusplus
#define RINGSIDE_HIDDEN_c_alignas ~, 0
#define RINGSIDE_HIDDEN_c_alignof ~, 0
#define RINGSIDE_HIDDEN_c_atomic ~, 0
#define RINGSIDE_HIDDEN_c_generic_selections ~, 0
#define RINGSIDE_HIDDEN_c_static_assert ~, 0
#define RINGSIDE_HIDDEN_c_thread_local ~, 0
#endif
#define RINGSIDE_SECOND_OF(first, second, ...) second
#define RINGSIDE_SECOND(...) RINGSIDE_SECOND_OF(__VA_ARGS__)
#undef __has_feature
#define __has_feature(name) RINGSIDE_SECOND(RINGSIDE_HIDDEN_##name, __has_extension(name), ~)
#endif

#ifdef __cplusplus
#define RINGSIDE_NOTHROW noexcept
extern "C" {
#else
#define RINGSIDE_NOTHROW
#endif

#ifndef __clang__
/* g++ expands small copies after it has instrumented the code, so they must be calls to be seen. */
void* ringside_memmove(void*, const void*, __SIZE_TYPE__)
RINGSIDE_NOTHROW __asm__("__tsan_memmove");
void* ringside_memset(void*, int, __SIZE_TYPE__)
RINGSIDE_NOTHROW __asm__("__tsan_memset");
#define __builtin_memcpy(...) ringside_memmove(__VA_ARGS__)
#define __builtin_memmove(...) ringside_memmove(__VA_ARGS__)
#define __builtin_memset(...) ringside_memset(__VA_ARGS__)
#endif

#ifdef __cplusplus
}
#endif
#undef RINGSIDE_NOTHROW

/* A function that opts out of ThreadSanitizer would hide its atomics too. This attribute stands in, and changes nothing
 * that a check can see. */
#define no_sanitize(...) no_stack_protector
#define no_sanitize_thread no_stack_protector

/* Inline assembly is seen only if Ringside's stand-in for the assembler has added its calls. */
__asm__(
    ".ifndef .Lringside_calls_were_added\n"
    ".error \"a check needs the flags of ringside_add_check(), and a compiler that takes its assembler from -B\"\n"
    ".endif\n");
