#include "prometheus/name_claims.h"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <span>

#include "prometheus/library_families.h"

namespace observatory::server_detail {
namespace {

std::span<const std::string_view> sample_suffixes(ExportedType type) {
  static constexpr std::array<std::string_view, 3> suffixes{"_count", "_sum", "_bucket"};
  if (type == ExportedType::histogram) return suffixes;
  return {suffixes.data(), type == ExportedType::summary ? 2U : 0U};
}

std::string describe_claimant(Claimant claimant) {
  return describe(claimant.source == Claimant::Source::host ? "the host's metric" : "metric", *claimant.name);
}

}  // namespace

NameClaims::NameClaims(std::size_t expected_names) : slots_(std::bit_ceil(2 * expected_names + 16)) {
  claims_.reserve(expected_names);
}

bool NameClaims::claim(std::string_view name, ExportedType type, Claimant claimant, ExportProblems& problems) {
  if (!is_free_for(name, claimant, problems)) return false;
  for (const std::string_view suffix : sample_suffixes(type)) {
    if (!is_free_for(std::string(name).append(suffix), claimant, problems)) return false;
  }
  take(name, claimant);
  for (const std::string_view suffix : sample_suffixes(type)) take(std::string(name).append(suffix), claimant);
  return true;
}

std::string_view NameClaims::text_of(const Claim& claim) const noexcept {
  return {text_.data() + claim.offset, claim.size};
}

std::size_t NameClaims::slot_of(std::string_view name) const noexcept {
  const std::size_t mask = slots_.size() - 1;
  std::size_t slot = std::hash<std::string_view>{}(name)&mask;
  while (slots_[slot] != 0 && text_of(claims_[slots_[slot] - 1]) != name) slot = (slot + 1) & mask;
  return slot;
}

bool NameClaims::is_free_for(std::string_view name, Claimant claimant, ExportProblems& problems) const {
  const bool host = claimant.source == Claimant::Source::host;
  if (is_library_name(name)) {
    problems.name_collision(describe_claimant(claimant), "Observatory itself", name, host);
    return false;
  }
  const std::uint32_t found = slots_[slot_of(name)];
  if (found == 0) return true;
  const Claim& held = claims_[found - 1];
  problems.name_collision(describe_claimant(claimant), describe_claimant({held.holder, held.source}), name,
                          host || held.source == Claimant::Source::host);
  return false;
}

void NameClaims::take(std::string_view name, Claimant claimant) {
  if (2 * (claims_.size() + 1) > slots_.size()) {
    slots_.assign(2 * slots_.size(), 0);
    for (std::uint32_t i = 0; i < claims_.size(); ++i) slots_[slot_of(text_of(claims_[i]))] = i + 1;
  }
  const std::size_t slot = slot_of(name);
  claims_.push_back({text_.size(), claimant.name, static_cast<std::uint32_t>(name.size()), claimant.source});
  text_ += name;
  slots_[slot] = static_cast<std::uint32_t>(claims_.size());
}

}  // namespace observatory::server_detail
