// Keeps a coroutine's phases right across co_await. It needs C++20, so <observatory/observatory.h> leaves it out.
//
//   observatory::Task task("request");
//   auto size = co_await observatory::suspending(task, socket.async_read_some(buffer, asio::use_awaitable));
#pragma once

#if !defined(__cpp_impl_coroutine)
#error "<observatory/coroutine.h> needs C++20 coroutines: compile with -std=c++20"
#endif

#include <observatory/task.h>

#include <coroutine>
#include <optional>
#include <type_traits>
#include <utility>

namespace observatory {

/// Keeps a task suspended until the end of the scope. A coroutine that is destroyed in mid-wait ends the scope too,
/// so the phases inside its task are back on a thread when their destructors run.
/// Threads: it may end on another than it started on.
class OBS_DETAIL_SWITCHED_CLASS Suspension {
 public:
  OBS_DETAIL_MUST_NAME explicit Suspension(Task& task) noexcept : task_(task) { task_.suspend(); }
  Suspension(const Suspension&) = delete;
  Suspension& operator=(const Suspension&) = delete;
  ~Suspension() { task_.resume(); }

 private:
  Task& task_;
};

namespace detail {

template <class Awaitable>
decltype(auto) awaiter_of(Awaitable&& awaitable) {
  if constexpr (requires { std::forward<Awaitable>(awaitable).operator co_await(); }) {
    return std::forward<Awaitable>(awaitable).operator co_await();
  } else if constexpr (requires { operator co_await(std::forward<Awaitable>(awaitable)); }) {
    return operator co_await(std::forward<Awaitable>(awaitable));
  } else {
    return static_cast<std::remove_reference_t<Awaitable>&>(awaitable);
  }
}

template <class Awaitable>
using AwaiterOf = decltype(detail::awaiter_of(std::declval<Awaitable>()));

/// Asio's and Boost.Asio's `awaitable<T, Executor>`, known by its shape so that neither has to be included.
template <class Type>
concept AsioAwaitable = requires(Type awaitable) {
  typename Type::value_type;
  typename Type::executor_type;
  typename std::coroutine_traits<Type>::promise_type;
  awaitable.valid();
  awaitable.await_ready();
};

template <class Awaitable>
class OBS_DETAIL_SWITCHED_CLASS SuspendingAwaiter {
 public:
  SuspendingAwaiter(Task& task, Awaitable&& awaitable)
      : task_(task), awaiter_(detail::awaiter_of(std::forward<Awaitable>(awaitable))) {}

  bool await_ready() { return static_cast<bool>(awaiter_.await_ready()); }

  template <class Promise>
  auto await_suspend(std::coroutine_handle<Promise> coroutine) {
    // Once the awaiter has the handle, another thread may be running the coroutine, or may have destroyed it.
    suspension_.emplace(task_);
    return awaiter_.await_suspend(coroutine);
  }

  decltype(auto) await_resume() {
    suspension_.reset();
    return awaiter_.await_resume();
  }

 private:
  Task& task_;
  AwaiterOf<Awaitable> awaiter_;
  std::optional<Suspension> suspension_;
};

/// Owns a temporary that can be moved, and refers to anything else.
template <class Awaitable>
class [[nodiscard]] OBS_DETAIL_SWITCHED_CLASS Suspending {
 public:
  Suspending(Task& task, Awaitable&& awaitable) : task_(task), awaitable_(std::forward<Awaitable>(awaitable)) {}

  SuspendingAwaiter<Awaitable> operator co_await() { return {task_, std::forward<Awaitable>(awaitable_)}; }

 private:
  Task& task_;
  std::conditional_t<std::is_move_constructible_v<Awaitable>, Awaitable, Awaitable&&> awaitable_;
};

// Asio's promise lets a coroutine await only Asio's own type, so the wrapper has to be a coroutine of that type.
template <class Awaitable>
Awaitable suspending_in_asio(Task& task, Awaitable awaitable) {
  const Suspension suspension(task);
  co_return co_await std::move(awaitable);
}

}  // namespace detail

/// Awaiting the result awaits `awaitable`, with `task` and the phases open inside it suspended meanwhile. The value
/// or exception comes through unchanged. Threads: the coroutine may go on on any.
template <class Awaitable>
[[nodiscard]] auto suspending(Task& task, Awaitable&& awaitable) {
  static_assert(
      requires(detail::AwaiterOf<Awaitable> awaiter) { awaiter.await_ready(); },
      "suspending() takes an awaitable. Give an Asio operation asio::use_awaitable, or use a Suspension.");
  if constexpr (!detail::AsioAwaitable<std::remove_cvref_t<Awaitable>>) {
    return detail::Suspending<Awaitable>(task, std::forward<Awaitable>(awaitable));
  } else if constexpr (detail::compiled_in) {
    return detail::suspending_in_asio(task, std::forward<Awaitable>(awaitable));
  } else {
    return std::forward<Awaitable>(awaitable);
  }
}

}  // namespace observatory
