#pragma once

#include <cstdint>
#include <cstring>

#include "platform/dwarf_numbers.h"

namespace observatory::detail {

/// Reads the numbers of a loaded module's unwind tables, in order.
class TableReader {
 public:
  explicit TableReader(const std::uint8_t* start) noexcept : at_(start) {}

  [[nodiscard]] const std::uint8_t* position() const noexcept { return at_; }
  void skip(std::uint64_t bytes) noexcept { at_ += bytes; }

  template <class Number = std::uint8_t>
  Number fixed() noexcept {
    Number number;
    std::memcpy(&number, at_, sizeof number);
    at_ += sizeof number;
    return number;
  }

  std::int64_t uleb128() noexcept { return leb128(false); }
  std::int64_t sleb128() noexcept { return leb128(true); }

  /// `encoding` is a dwarf::PointerEncoding.
  std::uintptr_t pointer(std::uint8_t encoding) noexcept {
    const std::uintptr_t base = (encoding & 0x70) == dwarf::pcrel ? reinterpret_cast<std::uintptr_t>(at_) : 0;
    return base + static_cast<std::uintptr_t>(number(encoding));
  }

  /// The same, but relative to nothing.
  std::int64_t number(std::uint8_t encoding) noexcept {
    switch (encoding & 0x0f) {
      case dwarf::uleb128:
        return uleb128();
      case dwarf::sleb128:
        return sleb128();
      case dwarf::udata2:
        return fixed<std::uint16_t>();
      case dwarf::sdata2:
        return fixed<std::int16_t>();
      case dwarf::udata4:
        return fixed<std::uint32_t>();
      case dwarf::sdata4:
        return fixed<std::int32_t>();
      default:
        return fixed<std::int64_t>();
    }
  }

 private:
  std::int64_t leb128(bool is_signed) noexcept {
    std::uint64_t bits = 0;
    unsigned count = 0;
    std::uint8_t byte = 0x80;
    for (; byte >= 0x80 && count < 64; count += 7) {
      byte = fixed();
      bits |= std::uint64_t{byte & 0x7fU} << count;
    }
    if (is_signed && (byte & 0x40) != 0 && count < 64) bits |= UINT64_MAX << count;
    return static_cast<std::int64_t>(bits);
  }

  const std::uint8_t* at_;
};

}  // namespace observatory::detail
