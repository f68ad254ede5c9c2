/* The numbers of DWARF 2 to 5 that line tables need, and its integers of
   variable length.  */

#ifndef GP_GMON_BASE_DWARF_H
#define GP_GMON_BASE_DWARF_H

#include "base/bytebuf.h"
#include "base/cursor.h"

enum
{
  DW_TAG_compile_unit = 0x11,
  DW_TAG_subprogram = 0x2e
};

enum
{
  DW_AT_name = 0x03,
  DW_AT_stmt_list = 0x10,
  DW_AT_low_pc = 0x11,
  DW_AT_high_pc = 0x12,
  DW_AT_comp_dir = 0x1b,
  DW_AT_decl_file = 0x3a,
  DW_AT_decl_line = 0x3b,
  DW_AT_ranges = 0x55
};

enum
{
  DW_FORM_addr = 0x01,
  DW_FORM_data2 = 0x05,
  DW_FORM_data4 = 0x06,
  DW_FORM_data8 = 0x07,
  DW_FORM_string = 0x08,
  DW_FORM_block = 0x09,
  DW_FORM_data1 = 0x0b,
  DW_FORM_flag = 0x0c,
  DW_FORM_sdata = 0x0d,
  DW_FORM_strp = 0x0e,
  DW_FORM_udata = 0x0f,
  DW_FORM_sec_offset = 0x17,
  DW_FORM_flag_present = 0x19,
  DW_FORM_strx = 0x1a,
  DW_FORM_addrx = 0x1b,
  DW_FORM_strp_sup = 0x1d,
  DW_FORM_data16 = 0x1e,
  DW_FORM_line_strp = 0x1f,
  DW_FORM_implicit_const = 0x21,
  DW_FORM_rnglistx = 0x23,
  DW_FORM_GNU_addr_index = 0x1f01,
  DW_FORM_GNU_str_index = 0x1f02,
  DW_FORM_GNU_strp_alt = 0x1f21
};

enum
{
  DW_UT_compile = 1,
  DW_UT_partial = 3
};

enum
{
  DW_LNCT_path = 1,
  DW_LNCT_directory_index = 2
};

enum
{
  DW_LNS_extended = 0,
  DW_LNS_copy = 1,
  DW_LNS_advance_pc = 2,
  DW_LNS_advance_line = 3,
  DW_LNS_set_file = 4,
  DW_LNS_const_add_pc = 8,
  DW_LNS_fixed_advance_pc = 9
};

enum
{
  DW_LNE_end_sequence = 1,
  DW_LNE_set_address = 2
};

/* Bits past the 64th are dropped.  A signed result is in two's complement.  */
static inline uint64_t
cursor_leb128 (struct cursor *in, bool is_signed)
{
  uint64_t value = 0, shift = 0;
  uint8_t byte;
  do
    {
      byte = cursor_u8 (in);
      if (shift < 64)
        value |= (uint64_t)(byte & 0x7f) << shift;
      shift += 7;
    }
  while (byte & 0x80);
  return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift
                                                : value;
}

static inline uint64_t
cursor_uleb128 (struct cursor *in)
{
  return cursor_leb128 (in, false);
}

static inline void
bytebuf_uleb128 (struct bytebuf *out, uint64_t value)
{
  for (; value > 0x7f; value >>= 7)
    bytebuf_uint (out, value | 0x80, 1);
  bytebuf_uint (out, value, 1);
}

static inline void
bytebuf_sleb128 (struct bytebuf *out, int64_t value)
{
  for (; value < -0x40 || value >= 0x40; value >>= 7)
    bytebuf_uint (out, (uint64_t)value | 0x80, 1);
  bytebuf_uint (out, (uint64_t)value & 0x7f, 1);
}

#endif
