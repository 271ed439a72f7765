#pragma once

#include <dwarf.h>

#include <cstdint>
#include <cstring>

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

  /// `encoding` is a DW_EH_PE_ constant.
  std::uintptr_t pointer(std::uint8_t encoding) noexcept {
    const std::uintptr_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? reinterpret_cast<std::uintptr_t>(at_) : 0;
    return base + static_cast<std::uintptr_t>(number(encoding));
  }

  /// The same, but relative to nothing.
  std::int64_t number(std::uint8_t encoding) noexcept {
    switch (encoding & 0x0f) {
      case DW_EH_PE_uleb128:
        return uleb128();
      case DW_EH_PE_sleb128:
        return sleb128();
      case DW_EH_PE_udata2:
        return fixed<std::uint16_t>();
      case DW_EH_PE_sdata2:
        return fixed<std::int16_t>();
      case DW_EH_PE_udata4:
        return fixed<std::uint32_t>();
      case DW_EH_PE_sdata4:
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
