#include "platform/unwind_tables.h"

#include <algorithm>
#include <span>
#include <string_view>

#include "platform/table_reader.h"

namespace observatory::detail {
namespace {

/// Both are relative to the header.
struct IndexRow {
  std::int32_t function;
  std::int32_t entry;
};

/// The entry of the last function that starts at or before the address.
const std::uint8_t* search_index(const std::uint8_t* header, std::uintptr_t address) noexcept {
  if (header == nullptr || header[0] != 1 || header[3] != (dwarf::datarel | dwarf::sdata4)) return nullptr;
  TableReader reader(header + 4);
  reader.number(header[1]);
  const auto count = static_cast<std::size_t>(reader.number(header[2]));
  const std::span rows(reinterpret_cast<const IndexRow*>(reader.position()), count);
  const auto relative = static_cast<std::int64_t>(address - reinterpret_cast<std::uintptr_t>(header));
  const auto after = std::ranges::upper_bound(rows, relative, {}, &IndexRow::function);
  return after == rows.begin() ? nullptr : header + (after - 1)->entry;
}

/// Reads an entry's length, and gives its end. Null for one in the 64-bit format.
const std::uint8_t* read_entry_end(TableReader& reader) noexcept {
  const auto length = reader.fixed<std::uint32_t>();
  return length == UINT32_MAX ? nullptr : reader.position() + length;
}

}  // namespace

/// Runs an entry's instructions up to its address.
class RuleProgram {
 public:
  RuleProgram(const FunctionEntry& entry, FrameRules& rules) noexcept
      : entry_(entry), rules_(rules), reached_(entry.function_) {}

  bool run() noexcept {
    rules_ = {};
    if (!run(entry_.common_)) return false;
    initial_ = rules_;
    return run(entry_.own_);
  }

 private:
  using Kind = Rule::Kind;

  bool run(FunctionEntry::Instructions instructions) noexcept {
    reader_ = TableReader(instructions.start);
    while (reader_.position() < instructions.end && reached_ <= entry_.address_) {
      if (!follow(reader_.fixed())) return false;
    }
    return true;
  }

  bool follow(std::uint8_t instruction) noexcept {
    const std::uint8_t operand = instruction & 0x3f;
    switch (instruction == operand ? instruction : instruction - operand) {
      case dwarf::advance_loc:
        return advance(operand);
      case dwarf::advance_loc1:
        return advance(reader_.fixed());
      case dwarf::advance_loc2:
        return advance(reader_.fixed<std::uint16_t>());
      case dwarf::advance_loc4:
        return advance(reader_.fixed<std::uint32_t>());
      case dwarf::offset:
        return set(operand, dwarf::offset_extended);
      case dwarf::restore:
        return set(operand, dwarf::restore_extended);
      case dwarf::def_cfa:
        return set_frame_base() && set_frame_offset(narrow(reader_.uleb128()));
      case dwarf::def_cfa_sf:
        return set_frame_base() && set_frame_offset(scale(reader_.sleb128()));
      case dwarf::def_cfa_register:
        return set_frame_base();
      case dwarf::def_cfa_offset:
        return set_frame_offset(narrow(reader_.uleb128()));
      case dwarf::def_cfa_offset_sf:
        return set_frame_offset(scale(reader_.sleb128()));
      case dwarf::def_cfa_expression:
        rules_.frame_address = read_expression(false);
        return true;
      case dwarf::remember_state:
        if (remembered_count_ == remembered_.size()) return false;
        remembered_[remembered_count_++] = rules_;
        return true;
      case dwarf::restore_state:
        if (remembered_count_ == 0) return false;
        rules_ = remembered_[--remembered_count_];
        return true;
      case dwarf::args_size:
        reader_.uleb128();
        return true;
      case dwarf::negate_ra_state:  // The unwinder strips the signature of every return address.
      case dwarf::nop:
        return true;
      default:
        return set(static_cast<std::size_t>(reader_.uleb128()), instruction);
    }
  }

  /// Follows an instruction that is about one register.
  bool set(std::size_t number, std::uint8_t instruction) noexcept {
    Rule untracked;
    Rule& rule = number < register_count ? rules_.registers[number] : untracked;
    switch (instruction) {
      case dwarf::offset_extended:
        rule = {Kind::frame_plus, true, 0, scale(reader_.uleb128())};
        return true;
      case dwarf::offset_extended_sf:
        rule = {Kind::frame_plus, true, 0, scale(reader_.sleb128())};
        return true;
      case dwarf::val_offset:
        rule = {Kind::frame_plus, false, 0, scale(reader_.uleb128())};
        return true;
      case dwarf::val_offset_sf:
        rule = {Kind::frame_plus, false, 0, scale(reader_.sleb128())};
        return true;
      case dwarf::in_register:
        rule = {Kind::register_plus, false, read_base()};
        return true;
      case dwarf::expression:
        rule = read_expression(true);
        return true;
      case dwarf::val_expression:
        rule = read_expression(false);
        return true;
      case dwarf::undefined:
        rule = {Kind::lost};
        return true;
      case dwarf::same_value:
        rule = {};
        return true;
      case dwarf::restore_extended:
        rule = number < register_count ? initial_.registers[number] : Rule{};
        return true;
      default:
        return false;
    }
  }

  bool set_frame_base() noexcept {
    rules_.frame_address = {Kind::register_plus, false, read_base(), rules_.frame_offset};
    return true;
  }

  bool set_frame_offset(std::int32_t offset) noexcept {
    rules_.frame_offset = offset;
    if (rules_.frame_address.kind == Kind::register_plus) rules_.frame_address.offset = offset;
    return true;
  }

  bool advance(std::int64_t steps) noexcept {
    reached_ += static_cast<std::uintptr_t>(steps * entry_.code_step_);
    return true;
  }

  static std::int32_t narrow(std::int64_t offset) noexcept { return static_cast<std::int32_t>(offset); }
  [[nodiscard]] std::int32_t scale(std::int64_t steps) const noexcept { return narrow(steps * entry_.data_step_); }
  std::uint8_t read_base() noexcept { return static_cast<std::uint8_t>(reader_.uleb128()); }

  Rule read_expression(bool is_address) noexcept {
    const Rule rule{Kind::expression, is_address, 0, narrow(reader_.position() - entry_.header_)};
    reader_.skip(static_cast<std::uint64_t>(reader_.uleb128()));
    return rule;
  }

  const FunctionEntry& entry_;
  FrameRules& rules_;
  std::uintptr_t reached_;
  TableReader reader_{nullptr};
  FrameRules initial_;
  std::array<FrameRules, 2> remembered_;  // Compilers use one.
  std::size_t remembered_count_ = 0;
};

FunctionEntry::FunctionEntry(const void* header, std::uintptr_t address) noexcept
    : header_(static_cast<const std::uint8_t*>(header)), address_(address) {
  const std::uint8_t* entry = search_index(header_, address);
  if (entry == nullptr) return;
  TableReader reader(entry);
  own_.end = read_entry_end(reader);
  const std::uint8_t* link = reader.position();
  if (own_.end == nullptr || !read_common_entry(link - reader.fixed<std::uint32_t>())) return;
  const std::uintptr_t start = reader.pointer(pointer_encoding_);
  if (address - start >= static_cast<std::uintptr_t>(reader.number(pointer_encoding_))) return;
  if (has_augmentation_) reader.skip(static_cast<std::uint64_t>(reader.uleb128()));
  own_.start = reader.position();
  function_ = start;
}

bool FunctionEntry::read_common_entry(const std::uint8_t* entry) noexcept {
  TableReader reader(entry);
  common_.end = read_entry_end(reader);
  reader.skip(sizeof(std::uint32_t));
  const std::uint8_t version = reader.fixed();
  if (common_.end == nullptr || (version != 1 && version != 3)) return false;
  const std::string_view augmentation = reinterpret_cast<const char*>(reader.position());
  reader.skip(augmentation.size() + 1);
  code_step_ = reader.uleb128();
  data_step_ = reader.sleb128();
  if (reader.fixed() != return_register) return false;
  has_augmentation_ = augmentation.starts_with('z');
  const std::int64_t augmentation_size = has_augmentation_ ? reader.uleb128() : 0;
  common_.start = reader.position() + augmentation_size;
  for (const char letter : augmentation) {
    if (letter == 'R') pointer_encoding_ = reader.fixed();
    if (letter == 'P') reader.number(reader.fixed());
    if (letter == 'L') reader.skip(1);
    if (letter == 'S') is_signal_frame_ = true;
  }
  return has_augmentation_ || augmentation.empty();
}

bool FunctionEntry::read_rules(FrameRules& rules) const noexcept { return RuleProgram(*this, rules).run(); }

}  // namespace observatory::detail
