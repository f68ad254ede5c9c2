#include "symbols/plt.h"

struct error *
plt_read_labels (const struct object *program,
                 struct image *image ATTRIBUTE_UNUSED, label_list *labels)
{
  static const char *const names[]
      = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
  for (size_t i = 0; i < ARRAY_SIZE (names); i++)
    {
      asection *section = bfd_get_section_by_name (program->bfd, names[i]);
      if (section && section->flags & SEC_CODE && section->size)
        VECTOR_PUSH (labels, (struct label){ section->vma, section->size,
                                             "<plt>", 0, LABEL_STUB });
    }
  return NULL;
}
