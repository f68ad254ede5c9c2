/* The input is the sections of enum dwarf_section, with a marker between each
   and the next.  */

#include "image.h"
#include "symbols/dwarf_lines.h"

#define MARKER "<next>"

enum
{
  CODE_END = 0x2000,
  FUNCTION_SPACING = 0x200
};

static void
add_code (struct image *image)
{
  VECTOR_PUSH (&image->sections,
               (struct section){ 0, CODE_END, NO_ADDRESS, 1 });
  for (uint64_t start = 0; start < CODE_END; start += FUNCTION_SPACING)
    VECTOR_PUSH (&image->functions,
                 (struct function){ start, start + FUNCTION_SPACING - 8, "f",
                                    FUNCTION_INFERRED, 0 });
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  CLEANUP (text_list_deinit) text_list copies = { 0 };
  struct dwarf dwarf = { 0 };
  for (size_t i = 0; i < DEBUG_SECTION_COUNT && size; i++)
    {
      const uint8_t *marker = memmem (data, size, MARKER, strlen (MARKER));
      size_t length = marker ? (size_t)(marker - data) : size;
      void *copy = VECTOR_PUSH (&copies, xmemdup (data, length, length));
      dwarf.sections[i] = (struct cursor){ copy, length, .word_size = 8 };
      length += marker ? strlen (MARKER) : 0;
      data += length;
      size -= length;
    }

  CLEANUP (image_deinit) struct image image = { 0 };
  add_code (&image);
  dwarf_read_lines (&dwarf, &image);
  check_image (&image);
  return 0;
}
