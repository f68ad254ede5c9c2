#include "input/foreign.h"

enum
{
  /* gprof's reports name themselves this near their start.  */
  TITLE_REACH = 256
};

bool
foreign_is_apple_profile (struct cursor file)
{
  uint32_t magic = cursor_u32 (&file);
  return (magic | 1) == 0xBEEFBABF
         || (__builtin_bswap32 (magic) | 1) == 0xBEEFBABF;
}

static bool
is_gprof_report (struct cursor file)
{
  static const char *const titles[]
      = { "Flat profile:", "Call graph", "Each sample counts as",
          "granularity: each sample hit" };
  for (size_t i = 0; i < ARRAY_SIZE (titles); i++)
    if (memmem (file.data, min_u64 (file.size, TITLE_REACH), titles[i],
                strlen (titles[i])))
      return true;
  return false;
}

struct error *
foreign_explain (struct cursor file)
{
  if (file.size == 0)
    return error_new ("the file is empty; a program writes its profile when "
                      "it exits normally, and needs room on the disk");
  if (starts_with (file, ELFMAG, SELFMAG) || starts_with (file, "MZ", 2))
    return error_new ("this is an executable, not a profile; are the operands "
                      "swapped?");
  if (foreign_is_apple_profile (file))
    return error_new ("this profile is in Apple's gmon format, which is not "
                      "supported");
  if (is_gprof_report (file))
    return error_new ("this is gprof's text output, not a profile; give the "
                      "gmon.out that it was made from");
  return error_new ("not a profile in any known format; give the gmon.out "
                    "that a program built with -pg writes when it exits");
}
