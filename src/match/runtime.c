/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "match/runtime.h"

struct address_range
recording_range (const struct recording *recording)
{
  struct address_range range = { NO_ADDRESS, 0 };
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    {
      range.low = min_u64 (range.low, histogram->low);
      range.high = max_u64 (range.high, histogram->high);
    }
  range.low = min_u64 (range.low, range.high);
  return range;
}

uint64_t
range_expected_low (const struct image *image, size_t choice)
{
  const struct landmarks *marks = &image->landmarks;
  uint64_t starts[START_CHOICES]
      = { marks->base, marks->entry, marks->startup_end,
          image->sections.count ? image->sections.items[0].start : 0 };
  return round_down (starts[choice], RANGE_UNIT);
}

uint64_t
range_expected_high (const struct image *image)
{
  uint64_t etext = image->landmarks.etext;
  if (etext == NO_ADDRESS)
    etext = image->sections.count ? VECTOR_LAST (&image->sections)->end : 0;
  return round_up (etext, RANGE_UNIT);
}

bool
range_misses_main (struct address_range range, const struct image *image)
{
  const struct function *first = image_defines (image, "main");
  return first && range.low < range.high
         && (first->start < range.low || first->start >= range.high);
}

bool
range_is_section (struct address_range range, const struct image *image)
{
  const struct section *section = image_section_at (image, range.low);
  return section && section->start == range.low
         && round_up (section->end, RANGE_UNIT)
                == round_up (range.high, RANGE_UNIT);
}

static bool
has_any (const struct image *image, const char *const *names)
{
  for (; *names; names++)
    if (image_imports (image, *names) || image_defines (image, *names))
      return true;
  return false;
}

bool
runtime_is_hosted (const struct image *image)
{
  static const char *const signs[] = { "__libc_start_main",
                                       "__gmon_start__",
                                       "__libc_csu_init",
                                       "mainCRTStartup",
                                       "_DYNAMIC",
                                       "runtime.osinit",
                                       NULL };
  if (image->target.system != SYSTEM_OTHER)
    return true;
  VECTOR_FOR_EACH (function, &image->functions)
    if (function->kind == FUNCTION_STUB)
      return true;
  return has_any (image, signs);
}

bool
runtime_lacks_writer (const struct image *image)
{
  static const char *const signs[]
      = { "_mcleanup",   "__monstartup", "monstartup",
          "_monstartup", "profil",       NULL };
  return runtime_has_names (image) && !has_any (image, signs);
}

/* glibc's start-up code for -pg defines __gmon_start__ and calls monstartup by
   another name, and that of the BSDs has an eprol.  */
bool
runtime_sets_own_range (const struct image *image)
{
  if (!image->is_elf || image->landmarks.startup_end != NO_ADDRESS)
    return false;
  return image_imports (image, "monstartup")
         || (image_defines (image, "monstartup")
             && !image_defines (image, "__gmon_start__"));
}
