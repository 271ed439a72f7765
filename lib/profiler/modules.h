// Every executable and shared library that a sample has met. An entry outlives the unloading of its module.
// Threads: any, also in a signal handler.
#pragma once

#include <link.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

namespace observatory::detail {

struct Module {
  [[nodiscard]] std::string_view build_id() const noexcept { return {build_id_bytes.data(), build_id_size}; }

  std::atomic<bool> is_written;
  std::size_t build_id_size;
  std::array<char, 32> build_id_bytes;
  std::array<char, 1024> path;  ///< As it was loaded, ending in a NUL. Empty for the executable.
  std::array<char, 1024> file;  ///< Where that led then, whatever the working directory is now. Empty if unknown.
  std::string_view image;       ///< The vDSO's file, which is only in memory. Empty for any other module.
};

/// From one. Zero if there are too many, or its path is too long. `start` is where its first segment is mapped.
std::uint32_t number_of_module(const link_map& loaded, const void* start) noexcept;

const Module& module_by_number(std::uint32_t number) noexcept;

}  // namespace observatory::detail
