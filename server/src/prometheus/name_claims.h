#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "prometheus/export_problems.h"
#include "prometheus/exported_family.h"

namespace observatory::server_detail {

/// The metric that requests a name. `name` is the metric's as its author wrote it, and must outlive the claims.
struct Claimant {
  enum class Source : std::uint8_t { host, program };

  const std::string* name = nullptr;
  Source source = Source::program;
};

/// The sample names in one export, each held by the first metric that asked for it. There may be hundreds of
/// thousands, so they share one string and one table. Threads: one.
class NameClaims {
 public:
  explicit NameClaims(std::size_t expected_names);

  /// Takes `name` and the `_count`, `_sum` and `_bucket` that its type adds, or none of them and records a problem.
  bool claim(std::string_view name, ExportedType type, Claimant claimant, ExportProblems& problems);

  [[nodiscard]] bool is_taken(std::string_view name) const noexcept { return slots_[slot_of(name)] != 0; }

 private:
  struct Claim {
    std::size_t offset;
    const std::string* holder;
    std::uint32_t size;
    Claimant::Source source;
  };

  [[nodiscard]] std::string_view text_of(const Claim& claim) const noexcept;
  [[nodiscard]] std::size_t slot_of(std::string_view name) const noexcept;
  bool is_free_for(std::string_view name, Claimant claimant, ExportProblems& problems) const;
  void take(std::string_view name, Claimant claimant);

  std::string text_;
  std::vector<Claim> claims_;
  std::vector<std::uint32_t> slots_;  // One more than an index into claims_. A power of two, at most half in use.
};

}  // namespace observatory::server_detail
