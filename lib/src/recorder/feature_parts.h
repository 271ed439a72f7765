// What features keep for a thread, and for one of its nodes. A part's type names its feature as `static constexpr
// FeatureId feature`.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>

#include "features/table.h"
#include "recorder/cell_memory.h"

namespace observatory::detail {

struct NodePart : InCellMemory {
  virtual ~NodePart() = default;
  /// Zeroes what was recorded, for the child of a fork(). It must not touch the allocator.
  virtual void clear() noexcept = 0;
  /// Its thread has heard of a reset().
  virtual void forget_recent_extremes() noexcept {}
};

struct ThreadPart : InCellMemory {
  virtual ~ThreadPart() = default;
  /// As NodePart::clear(), for the thread that forked.
  virtual void clear() noexcept {}
};

/// At most one part of each feature, which lives as long as this. Threads: any.
template <class Base>
class FeatureParts {
 public:
  constexpr FeatureParts() noexcept = default;
  FeatureParts(const FeatureParts&) = delete;
  FeatureParts& operator=(const FeatureParts&) = delete;
  ~FeatureParts() {
    for (const Base* part : parts_) delete part;
  }

  /// Null until it is made.
  template <class Part>
  [[nodiscard, gnu::always_inline]] Part* find() const noexcept {
    // Acquire pairs with the exchange in make().
    return static_cast<Part*>(parts_[static_cast<std::size_t>(Part::feature)].load(std::memory_order_acquire));
  }

  template <class Part>
  Part& ensure() {
    Part* known = find<Part>();
    return known != nullptr ? *known : make<Part>();
  }

  void for_each(void (Base::*step)() noexcept) const noexcept {
    for (Base* part : parts_) {
      if (part != nullptr) (part->*step)();
    }
  }

 private:
  template <class Part>
  [[gnu::noinline]] Part& make() {
    Base* known = nullptr;
    Base* fresh = new Part;
    if (!parts_[static_cast<std::size_t>(Part::feature)].compare_exchange_strong(known, fresh)) delete fresh;
    return *find<Part>();
  }

  std::array<std::atomic<Base*>, feature_count> parts_{};
};

/// Where the pointer to a part lies in FeatureParts, for the reader of a black box.
template <class Part>
inline constexpr std::size_t offset_of_part = static_cast<std::size_t>(Part::feature) * sizeof(void*);

}  // namespace observatory::detail
