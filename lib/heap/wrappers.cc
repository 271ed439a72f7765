// Each function counts, and jumps to the one that the program would have used without it. They are weak, so a program
// that defines its own still links.
#include "platform/heap_wrappers.h"

#if !defined(OBSERVATORY_HAS_SAFE_UNWINDER) || !OBSERVATORY_ENABLED

// The core declines before it would call this.
extern "C" constinit const observatory::detail::HeapWrappers obs_detail_heap{};

#else

#include <dlfcn.h>
#include <malloc.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string_view>

#include "picking.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, bugprone-macro-parentheses)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, cert-dcl54-cpp, misc-new-delete-overloads)

// For a static program, in which dlsym() finds nothing.
extern "C" void* __libc_malloc(std::size_t);
extern "C" void* __libc_calloc(std::size_t, std::size_t);
extern "C" void* __libc_realloc(void*, std::size_t);
extern "C" void* __libc_memalign(std::size_t, std::size_t);
extern "C" void* __libc_valloc(std::size_t);
extern "C" void* __libc_pvalloc(std::size_t);
extern "C" void __libc_free(void*);
// Every sanitizer that has an allocator has this.
extern "C" __attribute__((weak, visibility("default"))) int __sanitizer_get_ownership(const volatile void*);

namespace observatory::detail {
namespace {

using Size = std::size_t;
using Align = std::align_val_t;
using Tag = const std::nothrow_t&;

// What the standard asks of these, for a program whose C++ library is static.

void* standard_new(Size size, Align align) {
  for (;;) {
    if (void* block = align == Align{} ? malloc(size) : memalign(static_cast<Size>(align), size)) return block;
    const std::new_handler handler = std::get_new_handler();
    if (handler == nullptr) throw std::bad_alloc();
    handler();
  }
}

template <class Allocate>
void* null_if_thrown(Allocate allocate) noexcept try {
  return allocate();
} catch (...) {
  return nullptr;
}

int standard_posix_memalign(void** block, Size align, Size size) noexcept {
  if (align < sizeof block || (align & (align - 1)) != 0) return EINVAL;
  void* fresh = __libc_memalign(align, size);
  if (fresh != nullptr) *block = fresh;
  return fresh == nullptr ? ENOMEM : 0;
}

// Each row has a symbol, its parameters, their names, and what it does if no library has it.
// clang-format off
#define OBS_C_FUNCTIONS(ROW)                                                                                    \
  ROW(malloc, (Size size), (size), __libc_malloc(size))                                                         \
  ROW(free, (void* block), (block), __libc_free(block))                                                         \
  ROW(calloc, (Size count, Size size), (count, size), __libc_calloc(count, size))                               \
  ROW(realloc, (void* block, Size size), (block, size), __libc_realloc(block, size))                            \
  ROW(memalign, (Size align, Size size), (align, size), __libc_memalign(align, size))                           \
  ROW(aligned_alloc, (Size align, Size size), (align, size), __libc_memalign(align, size))                      \
  ROW(posix_memalign, (void** block, Size align, Size size), (block, align, size),                              \
      standard_posix_memalign(block, align, size))                                                              \
  ROW(valloc, (Size size), (size), __libc_valloc(size))                                                         \
  ROW(pvalloc, (Size size), (size), __libc_pvalloc(size))

// These have the operator too.
#define OBS_THROWING_NEWS(ROW)                                                                                  \
  ROW(_Znwm, (Size size), (size), standard_new(size, {}), new)                                                  \
  ROW(_Znam, (Size size), (size), operator new(size), new[])                                                    \
  ROW(_ZnwmSt11align_val_t, (Size size, Align align), (size, align), standard_new(size, align), new)            \
  ROW(_ZnamSt11align_val_t, (Size size, Align align), (size, align), operator new(size, align), new[])

#define OBS_NOTHROW_NEWS(ROW, name, op)                                                                         \
  ROW(name##mRKSt9nothrow_t, (Size size, Tag tag), (size, std::nothrow),                                        \
      null_if_thrown([&] { return operator op(size); }), op)                                                    \
  ROW(name##mSt11align_val_tRKSt9nothrow_t, (Size size, Align align, Tag tag), (size, align, std::nothrow),     \
      null_if_thrown([&] { return operator op(size, align); }), op)

#define OBS_DELETES(ROW, name, op, plain, aligned)                                                              \
  ROW(name##Pv, (void* block), (block), plain, op)                                                              \
  ROW(name##Pvm, (void* block, Size size), (block, size), operator op(block), op)                               \
  ROW(name##PvRKSt9nothrow_t, (void* block, Tag tag), (block, std::nothrow), operator op(block), op)            \
  ROW(name##PvSt11align_val_t, (void* block, Align align), (block, align), aligned, op)                         \
  ROW(name##PvmSt11align_val_t, (void* block, Size size, Align align), (block, size, align),                    \
      operator op(block, align), op)                                                                            \
  ROW(name##PvSt11align_val_tRKSt9nothrow_t, (void* block, Align align, Tag tag), (block, align, std::nothrow), \
      operator op(block, align), op)

#define OBS_ALL_NOTHROW_NEWS(ROW) OBS_NOTHROW_NEWS(ROW, _Znw, new) OBS_NOTHROW_NEWS(ROW, _Zna, new[])
#define OBS_ALL_DELETES(ROW)                                                                                    \
  OBS_DELETES(ROW, _Zdl, delete, free(block), free(block))                                                      \
  OBS_DELETES(ROW, _Zda, delete[], operator delete(block), operator delete(block, align))
#ifdef OBSERVATORY_LEAVES_OPERATORS  // The preloaded library's C++ runtime is not the program's.
#define OBS_ALL(ROW) OBS_C_FUNCTIONS(ROW)
#else
#define OBS_ALL(ROW) OBS_C_FUNCTIONS(ROW) OBS_THROWING_NEWS(ROW) OBS_ALL_NOTHROW_NEWS(ROW) OBS_ALL_DELETES(ROW)
#endif
// clang-format on

void find_next_functions() noexcept;

/// A wrapper that may not throw can jump only to a function that does not.
consteval bool may_throw(std::string_view symbol) {
  return symbol.starts_with("_Zn") && !symbol.ends_with("nothrow_t");
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wvariadic-macros"

// Until the first call of any, each leads to the search for all. A process allocates before it has a second thread.
#define OBS_DEFINE_NEXT(symbol, parameters, arguments, standard, ...)                                     \
  auto standard_##symbol##_ parameters noexcept(!may_throw(#symbol)) { return standard; }                 \
  extern decltype(&standard_##symbol##_) next_##symbol;                                                   \
  constinit decltype(&standard_##symbol##_) next_##symbol = [] parameters noexcept(!may_throw(#symbol)) { \
    find_next_functions();                                                                                \
    return next_##symbol arguments;                                                                       \
  };
OBS_ALL(OBS_DEFINE_NEXT)

// The C++ library's operators call malloc() and free(), which count. An allocator's own mostly do not, but it
// may leave the aligned ones to that library.
constinit bool plain_operators_count = false;
constinit bool aligned_operators_count = false;

consteval const bool& counts(std::string_view symbol) {
  return symbol.find("align_val_t") == std::string_view::npos ? plain_operators_count : aligned_operators_count;
}

void find_next_functions() noexcept {
  // The C functions come first, since a search that fails allocates.
#define OBS_FIND_NEXT(symbol, ...)      \
  next_##symbol = standard_##symbol##_; \
  if (void* found = dlsym(RTLD_NEXT, #symbol)) next_##symbol = reinterpret_cast<decltype(next_##symbol)>(found);
  OBS_ALL(OBS_FIND_NEXT)
  dlerror();  // NOLINT(concurrency-mt-unsafe)
}

/// Whether that passes through the wrappers of the C functions.
template <class Allocate>
bool is_counted(Allocate allocate) noexcept {
  const std::uint64_t bytes = std::exchange(countdown.bytes, UINT64_MAX);
  allocate();
  return std::exchange(countdown.bytes, bytes) != UINT64_MAX;
}

#ifndef OBSERVATORY_LEAVES_OPERATORS
// Ahead of the core's start, and of the program's threads.
[[gnu::constructor(101)]] void learn_of_the_allocator() noexcept {
  if (&__sanitizer_get_ownership != nullptr) return;
  plain_operators_count = !is_counted([] { next__ZdlPv(next__ZnwmRKSt9nothrow_t(1, std::nothrow)); });
  aligned_operators_count = !is_counted([] {
    next__ZdlPvSt11align_val_t(next__ZnwmSt11align_val_tRKSt9nothrow_t(1, Align{64}, std::nothrow), Align{64});
  });
}
#endif

HeapCoverage attach_listener(HeapListener& listener) noexcept {
  if (&__sanitizer_get_ownership != nullptr) return HeapCoverage::sanitizer;
  if (!is_counted([] { free(strdup("")); })) return HeapCoverage::other_wrapper;
  heap_listener = &listener;
  return HeapCoverage::whole;
}

}  // namespace
}  // namespace observatory::detail

using namespace observatory::detail;  // NOLINT(google-build-using-namespace)

extern "C" constinit const HeapWrappers obs_detail_heap{attach_listener};

#define OBS_WRAPPER __attribute__((weak, visibility("default")))

OBS_WRAPPER void* malloc(Size size) noexcept {
  return allocate_counted(size, [=] { return next_malloc(size); });
}

OBS_WRAPPER void free(void* block) noexcept {
  release_counted(block, [=] { next_free(block); });
}

OBS_WRAPPER void* calloc(Size count, Size size) noexcept {
  return allocate_counted(count * size, [=] { return next_calloc(count, size); });
}

OBS_WRAPPER void* realloc(void* block, Size size) noexcept {
  const auto resize = [=] { return next_realloc(block, size); };
  if (!may_be_picked(block)) [[likely]]
    return allocate_counted(size, resize);
  const std::uint64_t sample = heap_listener.load()->take(block);
  void* resized = allocate_counted(size, resize);
  settle_sample(block, sample, resized == nullptr && size != 0);
  return resized;
}

OBS_WRAPPER void* memalign(Size align, Size size) noexcept {
  return allocate_counted(size, [=] { return next_memalign(align, size); });
}

OBS_WRAPPER void* aligned_alloc(Size align, Size size) noexcept {
  return allocate_counted(size, [=] { return next_aligned_alloc(align, size); });
}

OBS_WRAPPER int posix_memalign(void** block, Size align, Size size) noexcept {
  int error = 0;
  allocate_counted(size, [&] { return (error = next_posix_memalign(block, align, size)) == 0 ? *block : nullptr; });
  return error;
}

OBS_WRAPPER void* valloc(Size size) noexcept {
  return allocate_counted(size, [=] { return next_valloc(size); });
}

OBS_WRAPPER void* pvalloc(Size size) noexcept {
  return allocate_counted(size, [=] { return next_pvalloc(size); });
}

#ifndef OBSERVATORY_LEAVES_OPERATORS
#define OBS_NEW_BODY(symbol, arguments)                                     \
  {                                                                         \
    if (!counts(#symbol)) return next_##symbol arguments;                   \
    return allocate_counted(size, [=] { return next_##symbol arguments; }); \
  }
#define OBS_DEFINE_NEW(symbol, parameters, arguments, standard, op) \
  OBS_WRAPPER void* operator op parameters OBS_NEW_BODY(symbol, arguments)
#define OBS_DEFINE_NOTHROW_NEW(symbol, parameters, arguments, standard, op) \
  OBS_WRAPPER void* operator op parameters noexcept OBS_NEW_BODY(symbol, arguments)
#define OBS_DEFINE_DELETE(symbol, parameters, arguments, standard, op) \
  OBS_WRAPPER void operator op parameters noexcept {                   \
    if (!counts(#symbol)) return next_##symbol arguments;              \
    release_counted(block, [=] { next_##symbol arguments; });          \
  }
OBS_THROWING_NEWS(OBS_DEFINE_NEW)
OBS_ALL_NOTHROW_NEWS(OBS_DEFINE_NOTHROW_NEW)
OBS_ALL_DELETES(OBS_DEFINE_DELETE)
#endif

// NOLINTEND(readability-inconsistent-declaration-parameter-name, cert-dcl54-cpp, misc-new-delete-overloads)
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, bugprone-macro-parentheses)

#endif
