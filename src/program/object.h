/* SPDX-License-Identifier: GPL-3.0-or-later */
/* ELF and PE programs.  libbfd opens each one and reads its sections.  libelf
   reads what libbfd's installed headers do not expose: the ELF header, the
   segments and the sizes of symbols.  */

#ifndef GP_GMON_PROGRAM_OBJECT_H
#define GP_GMON_PROGRAM_OBJECT_H

#include <bfd.h>
#include <gelf.h>

#include "base/cursor.h"
#include "model/image.h"

struct object
{
  char *path;
  int fd;
  bool owns_fd;
  struct stat status;
  uint64_t size;
  struct target target;
  const char *bfd_target;
  bfd *bfd;
  Elf *elf; /* NULL for PE.  */
  GElf_Ehdr elf_header;
  uint64_t pe_base;
};

/* libbfd is not thread-safe, so objects are used only under this lock, which
   is recursive.  */
void object_lock (void);
void object_unlock (void);

/* Open PATH for reading.  It must be a regular file; this never blocks.  */
struct error *open_regular (const char *path, int *fd, struct stat *status);

/* Fill the zeroed OBJECT, which must not move afterwards.  */
struct error *object_open (struct object *object, const char *path);

/* Likewise for a file that is open already, and is left open.  */
struct error *object_borrow (struct object *object, const char *path, int fd,
                             const struct stat *status);

void object_deinit (struct object *object);

/* Whether the file holds SIZE bytes at OFFSET.  */
static inline bool
object_holds (const struct object *object, uint64_t offset, uint64_t size)
{
  return offset <= object->size && size <= object->size - offset;
}

/* Describe a library's failure to read WHAT.  errno was 0 before the call, so
   that an I/O error can be told from a damaged file.  */
struct error *object_error (const struct object *object, const char *what);

/* Return the section called NAME, or NULL.  */
static inline asection *
object_section (const struct object *object, const char *name)
{
  return bfd_get_section_by_name (object->bfd, name);
}

/* Set *CONTENT to the section called NAME, decompressed, which the caller
   releases with contents_deinit.  One that is absent is empty.  */
struct error *object_read_section (const struct object *object,
                                   const char *name, struct cursor *content);

static inline void
contents_deinit (struct cursor *content)
{
  free ((void *)content->data);
}

/* Mix the SIZE bytes at OFFSET into *SUM, by calling ADD on each piece.  */
struct error *object_sum (const struct object *object, uint64_t offset,
                          uint64_t size,
                          uint64_t (*add) (uint64_t, const void *, size_t),
                          uint64_t *sum);

bool object_has_lines (const struct object *object);

/* Whether Open Watcom's linker appended DWARF to this PE file, as an ELF
   image. If so, set *START and *SIZE to its place.  */
bool object_find_appended (const struct object *object, uint64_t *start,
                           uint64_t *size);

/* Give IMAGE the object's target, build id and sections, and the landmarks
   that need no symbols.  */
struct error *object_describe (const struct object *object,
                               struct image *image);

#endif
