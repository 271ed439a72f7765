// The numbers of the DWARF standard and of .eh_frame that the unwinder knows. The core links no library that has them.
#pragma once

#include <cstdint>

namespace observatory::detail::dwarf {

enum FrameInstruction : std::uint8_t {
  nop = 0x00,
  advance_loc1 = 0x02,
  advance_loc2 = 0x03,
  advance_loc4 = 0x04,
  offset_extended = 0x05,
  restore_extended = 0x06,
  undefined = 0x07,
  same_value = 0x08,
  in_register = 0x09,
  remember_state = 0x0a,
  restore_state = 0x0b,
  def_cfa = 0x0c,
  def_cfa_register = 0x0d,
  def_cfa_offset = 0x0e,
  def_cfa_expression = 0x0f,
  expression = 0x10,
  offset_extended_sf = 0x11,
  def_cfa_sf = 0x12,
  def_cfa_offset_sf = 0x13,
  val_offset = 0x14,
  val_offset_sf = 0x15,
  val_expression = 0x16,
  negate_ra_state = 0x2d,
  args_size = 0x2e,
  advance_loc = 0x40,
  offset = 0x80,
  restore = 0xc0,
};

enum PointerEncoding : std::uint8_t {
  uleb128 = 0x01,
  udata2 = 0x02,
  udata4 = 0x03,
  udata8 = 0x04,
  sleb128 = 0x09,
  sdata2 = 0x0a,
  sdata4 = 0x0b,
  pcrel = 0x10,
  datarel = 0x30,
};

enum Operation : std::uint8_t {
  op_deref = 0x06,
  op_const1u = 0x08,
  op_const2u = 0x0a,
  op_consts = 0x11,
  op_drop = 0x13,
  op_and = 0x1a,
  op_minus = 0x1c,
  op_mul = 0x1e,
  op_plus = 0x22,
  op_plus_uconst = 0x23,
  op_shl = 0x24,
  op_ge = 0x2a,
  op_lit0 = 0x30,
  op_lit31 = 0x4f,
  op_breg0 = 0x70,
  op_breg31 = 0x8f,
};

}  // namespace observatory::detail::dwarf
