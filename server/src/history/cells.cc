#include "history/cells.h"

#include <bit>
#include <iterator>

namespace observatory::server_detail::history {
namespace {

Changes encode_changes(std::span<const std::uint64_t> amounts, std::pmr::memory_resource* memory) {
  std::vector<char> bytes;
  const auto write = [&bytes](std::uint64_t number) { protozero::write_varint(std::back_inserter(bytes), number); };
  std::size_t unchanged = 0;
  for (const std::uint64_t amount : amounts) {
    if (amount == 0) {
      ++unchanged;
      continue;
    }
    if (unchanged != 0) {
      write(0);
      write(unchanged);
      unchanged = 0;
    }
    write(protozero::encode_zigzag64(static_cast<std::int64_t>(amount)));
  }
  return {bytes.begin(), bytes.end(), memory};
}

constexpr std::uint64_t sum_bias = std::bit_cast<std::uint64_t>(0x1p53) - exact_sums;

}  // namespace

Slot Cells::make(std::size_t count) {
  if (count == 1 && !unused_.empty()) {
    const Slot slot = unused_.back();
    unused_.pop_back();
    return slot;
  }
  sample_.resize(sample_.size() + count);
  return static_cast<Slot>(sample_.size() - count);
}

Changes Cells::commit(std::pmr::memory_resource* memory) {
  Values amounts = std::move(sample_);
  // Growing by doubling would leave much of the cap unused.
  latest_.reserve(amounts.size());
  latest_.resize(amounts.size());
  for (std::size_t slot = 0; slot < amounts.size(); ++slot) {
    amounts[slot] -= latest_[slot];
    latest_[slot] += amounts[slot];
  }
  return encode_changes(amounts, memory);
}

Changes Cells::join(const Changes& first, const Changes& second) const {
  Values amounts(latest_.size());
  for (const Changes* changes : {&first, &second}) {
    for_each_change(*changes, [&amounts](Slot slot, std::uint64_t amount) { amounts[slot] += amount; });
  }
  return encode_changes(amounts, first.get_allocator().resource());
}

std::uint64_t pack(double value) { return __builtin_bswap64(std::bit_cast<std::uint64_t>(value)); }

double unpack(std::uint64_t bits) { return std::bit_cast<double>(__builtin_bswap64(bits)); }

std::uint64_t pack_sum(double sum) {
  return sum < exact_sums ? static_cast<std::uint64_t>(sum) : std::bit_cast<std::uint64_t>(sum) - sum_bias;
}

double unpack_sum(std::uint64_t code) {
  return code < exact_sums ? static_cast<double>(code) : std::bit_cast<double>(code + sum_bias);
}

TrendId TrendId::then(std::string_view part) const {
  constexpr std::uint64_t prime = 0x100000001b3U;
  TrendId next = *this;
  for (const char byte : part) next.hash_ = (next.hash_ ^ static_cast<std::uint8_t>(byte)) * prime;
  next.hash_ *= prime;
  return next;
}

}  // namespace observatory::server_detail::history
