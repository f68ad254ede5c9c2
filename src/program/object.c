/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "program/object.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>

#include "base/file.h"
#include "base/sort.h"

enum
{
  MACHINE_LOONGARCH = 258, /* Older versions of <elf.h> lack it.  */
  FIRST_SOUND_CLANG = 20,

  PIECE_SIZE = 64 << 10,
  HEADER_SIZE = 64,
  DOS_RELOCATIONS = 0x18,
  DOS_PE_OFFSET = 0x3c,
  PE_OPTIONAL_HEADER = 24,
  PE_MAGIC_64 = 0x20b,
  TRAILER_SIZE = 16,
  TRAILER_LIMIT = 8
};

static pthread_mutex_t libbfd_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void
object_lock (void)
{
  pthread_mutex_lock (&libbfd_lock);
}

void
object_unlock (void)
{
  pthread_mutex_unlock (&libbfd_lock);
}

struct error *
open_regular (const char *path, int *fd, struct stat *status)
{
  *fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (*fd < 0 || fstat (*fd, status) != 0)
    return error_errno ("%s", path);
  if (S_ISDIR (status->st_mode))
    return error_new ("%s: this is a directory, not a program", path);
  if (!S_ISREG (status->st_mode))
    return error_new ("%s: a program must be a regular file", path);
  return NULL;
}

static void
ignore_message (const char *format ATTRIBUTE_UNUSED,
                va_list arguments ATTRIBUTE_UNUSED)
{
}

/* libbfd reads through these, so it neither maps nor reopens the file.  */

static void *
stream_open (bfd *abfd ATTRIBUTE_UNUSED, void *object)
{
  return object;
}

static file_ptr
stream_read (bfd *abfd ATTRIBUTE_UNUSED, void *stream, void *buffer,
             file_ptr size, file_ptr offset)
{
  /* While it checks a format, libbfd 2.40 installs a handler of its own, which
     prints raw section names.  It always reads before it prints.  */
  bfd_set_error_handler (ignore_message);
  const struct object *object = stream;
  uint64_t start = min_u64 ((uint64_t)offset, object->size);
  uint64_t count = min_u64 ((uint64_t)size, object->size - start);
  return file_read_at (object->fd, start, buffer, count) ? (file_ptr)count
                                                         : -1;
}

static int
stream_stat (bfd *abfd ATTRIBUTE_UNUSED, void *stream, struct stat *status)
{
  const struct object *object = stream;
  *status
      = (struct stat){ .st_mode = S_IFREG, .st_size = (off_t)object->size };
  return 0;
}

/* If the chosen target rejects the file, libbfd goes on to try all the others.
   No linker plug-in is loaded for that, and no other target counts.  */
static bool
recognize (bfd *abfd)
{
  const bfd_target *chosen = abfd->xvec;
  abfd->plugin_format = bfd_plugin_no;
  return bfd_check_format (abfd, bfd_object) && abfd->xvec == chosen;
}

struct error *
object_error (const struct object *object, const char *what)
{
  return errno ? error_errno ("%s: cannot read its %s", object->path, what)
               : error_new ("%s: file is damaged or cut short in its %s",
                            object->path, what);
}

static struct error *
reject (const struct object *object, const char *cause)
{
  return error_new ("%s: %s", object->path, cause);
}

static struct error *
read_elf_header (struct object *object)
{
  static const char *const bfd_targets[2][2]
      = { { "elf32-little", "elf32-big" }, { "elf64-little", "elf64-big" } };
  const GElf_Ehdr *header = &object->elf_header;
  elf_version (EV_CURRENT);
  errno = 0;
  object->elf = elf_begin (object->fd, ELF_C_READ, NULL);
  if (!gelf_getehdr (object->elf, &object->elf_header))
    return object_error (object, "header");

  bool is_wide = header->e_ident[EI_CLASS] == ELFCLASS64;
  object->target.machine = header->e_machine;
  object->target.word_size = is_wide ? 8 : 4;
  object->target.big_endian = header->e_ident[EI_DATA] == ELFDATA2MSB;
  if (header->e_ident[EI_OSABI] == ELFOSABI_FREEBSD)
    object->target.system = SYSTEM_FREEBSD;
  object->bfd_target = bfd_targets[is_wide][object->target.big_endian];
  if (header->e_type == ET_REL)
    return reject (object, "this is a relocatable object file; give the "
                           "linked program");
  if (header->e_type == ET_CORE)
    return reject (object, "this is a core dump, not a program");
  return header->e_type == ET_EXEC || header->e_type == ET_DYN
             ? NULL
             : reject (object, "this ELF file is not a program");
}

/* IN is the DOS header, which points to the PE header.  */
static struct error *
read_pe_header (struct object *object, struct cursor in)
{
  static const struct
  {
    uint16_t pe_machine, machine;
    const char *bfd_target;
  } processors[] = {
    { 0x014c, EM_386, "pei-i386" },
    { 0x8664, EM_X86_64, "pei-x86-64" },
    { 0xaa64, EM_AARCH64, "pei-aarch64-little" },
  };
  unsigned char bytes[HEADER_SIZE] = "";
  /* In a plain DOS program, relocations take the place of that pointer.  */
  cursor_seek (&in, DOS_RELOCATIONS);
  bool has_pointer = cursor_u16 (&in) >= HEADER_SIZE;
  cursor_seek (&in, DOS_PE_OFFSET);
  uint64_t offset = cursor_u32 (&in);
  errno = 0;
  if (object_holds (object, offset, sizeof bytes)
          ? !file_read_at (object->fd, offset, bytes, sizeof bytes)
          : has_pointer || in.overrun)
    return object_error (object, "header");
  in = (struct cursor){ .data = bytes, .size = sizeof bytes };
  if (memcmp (cursor_bytes (&in, 4), "PE\0", 4) != 0)
    {
      object->target.system = SYSTEM_DOS;
      return error_advise (
          reject (object, "this DOS or OS/2 program is neither ELF nor PE"),
          "Give wlink's map or a listing of its symbols with --symbols", NULL);
    }

  unsigned pe_machine = cursor_u16 (&in);
  cursor_seek (&in, PE_OPTIONAL_HEADER);
  in.word_size = cursor_u16 (&in) == PE_MAGIC_64 ? 8 : 4;
  /* The base ends 32 bytes into either form of the optional header.  */
  cursor_seek (&in, PE_OPTIONAL_HEADER + 32 - in.word_size);
  object->pe_base = cursor_word (&in);
  for (size_t i = 0; i < ARRAY_SIZE (processors); i++)
    if (processors[i].pe_machine == pe_machine)
      {
        object->target = (struct target){ processors[i].machine, in.word_size,
                                          .system = SYSTEM_MINGW };
        object->bfd_target = processors[i].bfd_target;
        return NULL;
      }
  return reject (object, "this PE file is for an unsupported processor");
}

/* The header names the target that libbfd is to use.  */
static struct error *
read_header (struct object *object)
{
  char head[HEADER_SIZE + 1] = "";
  struct cursor in
      = { .data = (void *)head, .size = min_u64 (object->size, HEADER_SIZE) };
  if (!file_read_at (object->fd, 0, head, in.size))
    return error_errno ("%s", object->path);
  if (has_prefix (head, ELFMAG))
    return read_elf_header (object);
  if (has_prefix (head, "MZ"))
    return read_pe_header (object, in);
  if (has_prefix (head, "#!"))
    return reject (object, "this is a script, not a compiled program; if it "
                           "is a libtool wrapper, the program is in the "
                           "folder .libs beside it");
  if (has_prefix (head, "!<arch>"))
    return reject (object,
                   "this is a static library; give the linked program");
  return reject (object,
                 in.size ? "not an object file (ELF or PE)" : "file is empty");
}

/* libbfd would report a truncated file as one of unknown format.  */
static struct error *
check_section_table (const struct object *object)
{
  const GElf_Ehdr *header = &object->elf_header;
  if (!header->e_shoff)
    return reject (object, "this ELF file has no section headers");
  if (!object_holds (object, header->e_shoff,
                     max_u64 (header->e_shnum, 1) * header->e_shentsize))
    return reject (object,
                   "file is cut short before the end of its section headers");
  return NULL;
}

struct error *
object_borrow (struct object *object, const char *path, int fd,
               const struct stat *status)
{
  *object = (struct object){ xstrdup (path), fd, .status = *status,
                             .size = (uint64_t)status->st_size };
  struct error *err = read_header (object);
  if (err || (object->elf && (err = check_section_table (object))))
    return err;

  bfd_init ();
  object->bfd = bfd_openr_iovec (path, object->bfd_target, stream_open, object,
                                 stream_read, NULL, stream_stat);
  if (!object->bfd)
    return error_new ("%s: this build of libbfd cannot read %s files", path,
                      object->bfd_target);
  object->bfd->flags |= BFD_DECOMPRESS;
  errno = 0;
  return recognize (object->bfd) ? NULL : object_error (object, "headers");
}

struct error *
object_open (struct object *object, const char *path)
{
  int fd;
  struct stat status;
  struct error *err = open_regular (path, &fd, &status);
  if (!err)
    err = object_borrow (object, path, fd, &status);
  object->fd = fd;
  object->owns_fd = fd >= 0;
  return err;
}

void
object_deinit (struct object *object)
{
  if (object->bfd)
    bfd_close (object->bfd);
  elf_end (object->elf);
  if (object->owns_fd)
    close (object->fd);
  free (object->path);
}

struct error *
object_sum (const struct object *object, uint64_t offset, uint64_t size,
            uint64_t (*add) (uint64_t, const void *, size_t), uint64_t *sum)
{
  AUTO_FREE void *piece = xmalloc (PIECE_SIZE);
  for (uint64_t done = 0; done < size; done += PIECE_SIZE)
    {
      size_t count = min_u64 (PIECE_SIZE, size - done);
      if (!file_read_at (object->fd, offset + done, piece, count))
        return error_errno ("%s", object->path);
      *sum = add (*sum, piece, count);
    }
  return NULL;
}

static asection *
find_section (const struct object *object, const char *name)
{
  asection *section = object_section (object, name);
  if (!section && has_prefix (name, ".debug"))
    {
      /* The old way to mark a compressed section.  */
      AUTO_FREE char *compressed = concat (".z", name + 1, NULL);
      section = object_section (object, compressed);
    }
  return section && section->flags & SEC_HAS_CONTENTS ? section : NULL;
}

struct error *
object_read_section (const struct object *object, const char *name,
                     struct cursor *content)
{
  asection *section = find_section (object, name);
  bfd_byte *data = NULL;
  errno = 0;
  if (section && !bfd_malloc_and_get_section (object->bfd, section, &data))
    return object_error (object, name);
  *content = (struct cursor){
    data, data ? bfd_get_section_limit_octets (object->bfd, section) : 0,
    .big_endian = object->target.big_endian,
    .word_size = object->target.word_size
  };
  return NULL;
}

/* Each block that Open Watcom's tools append ends with "TIS", a vendor, a type
   and its size with this trailer.  DWARF has vendor 0 and type 0.  */
bool
object_find_appended (const struct object *object, uint64_t *start,
                      uint64_t *size)
{
  unsigned char bytes[TRAILER_SIZE];
  *start = object->elf ? 0 : object->size;
  for (int i = 0; i < TRAILER_LIMIT && *start >= TRAILER_SIZE; i++)
    {
      struct cursor in = { .data = bytes, .size = sizeof bytes };
      if (!file_read_at (object->fd, *start - TRAILER_SIZE, bytes,
                         sizeof bytes)
          || memcmp (cursor_bytes (&in, 4), "TIS", 4) != 0)
        return false;
      uint64_t vendor_and_type = cursor_u64 (&in);
      *size = cursor_u32 (&in);
      if (*size < TRAILER_SIZE || *size > *start)
        return false;
      *start -= *size;
      if (vendor_and_type == 0)
        return true;
    }
  return false;
}

bool
object_has_lines (const struct object *object)
{
  uint64_t start, size;
  return find_section (object, ".debug_line")
         || object_find_appended (object, &start, &size);
}

static char *
build_id_text (const struct object *object)
{
  const struct bfd_build_id *id = object->bfd->build_id;
  char *digits = id ? xcalloc (2 * id->size + 1, 1) : NULL;
  for (size_t i = 0; id && i < id->size; i++)
    snprintf (digits + 2 * i, 3, "%02x", id->data[i]);
  return digits;
}

/* Each compiler leaves its name and version among the comments.  */
static struct error *
detect_old_clang (const struct object *object, struct target *target)
{
  static const char mark[] = "clang version ";
  if (target->machine != EM_AARCH64 && target->machine != EM_RISCV
      && target->machine != MACHINE_LOONGARCH)
    return NULL;
  CLEANUP (contents_deinit) struct cursor in = { 0 };
  struct error *err = object_read_section (object, ".comment", &in);
  while (cursor_left (&in))
    {
      const char *found = strstr (cursor_string (&in), mark);
      target->loses_callers
          |= found
             && strtol (found + strlen (mark), NULL, 10) < FIRST_SOUND_CLANG;
    }
  return err;
}

/* Refine IMAGE's system by what the program says that it runs on.  */
static struct error *
detect_system (const struct object *object, struct image *image)
{
  static const struct
  {
    bool is_elf;
    const char *section, *text;
    enum target_system system;
  } signs[] = {
    { true, ".note.tag", "FreeBSD", SYSTEM_FREEBSD },
    { false, ".idata", "cygwin1.dll", SYSTEM_CYGWIN },
    { false, ".idata", "msys-2.0.dll", SYSTEM_CYGWIN },
  };
  struct error *err = NULL;
  for (size_t i = 0; !err && i < ARRAY_SIZE (signs); i++)
    {
      CLEANUP (contents_deinit) struct cursor content = { 0 };
      if (signs[i].is_elf == image->is_elf)
        err = object_read_section (object, signs[i].section, &content);
      if (content.size
          && memmem (content.data, content.size, signs[i].text,
                     strlen (signs[i].text)))
        image->target.system = signs[i].system;
    }
  return err;
}

/* Overlays share addresses, and a profile cannot tell them apart.  */
static void
drop_overlaps (struct image *image)
{
  size_t kept = 0;
  VECTOR_SORT (&image->sections, start);
  VECTOR_FOR_EACH (section, &image->sections)
    if (!kept || section->start >= image->sections.items[kept - 1].end)
      image->sections.items[kept++] = *section;
  image->sections.count = kept;
}

static struct error *
read_code_sections (const struct object *object, struct image *image)
{
  uint64_t code_size = 0;
  uint64_t limit
      = object->target.word_size == 8 ? UINT64_MAX : (uint64_t)1 << 32;
  for (asection *each = object->bfd->sections; each; each = each->next)
    {
      if (!(each->flags & SEC_CODE) || !(each->flags & SEC_ALLOC)
          || !each->size)
        continue;
      struct section section
          = { each->vma, each->vma + each->size, NO_ADDRESS, each->index + 1 };
      if (each->flags & SEC_HAS_CONTENTS)
        {
          section.file_offset = (uint64_t)each->filepos;
          code_size += each->size;
          if (!object_holds (object, section.file_offset, each->size)
              || code_size > object->size)
            return error_new ("%s: file is cut short before the end of its "
                              "section %s",
                              object->path, each->name);
        }
      if (section.end < section.start || section.end > limit)
        return error_new ("%s: section %s runs past the highest address",
                          object->path, each->name);
      VECTOR_PUSH (&image->sections, section);
    }
  if (!image->sections.count)
    return error_new ("%s: this file has no code", object->path);
  drop_overlaps (image);
  image->has_code = code_size > 0;
  return NULL;
}

static struct error *
read_segments (const struct object *object, struct landmarks *marks)
{
  size_t count;
  errno = 0;
  if (elf_getphdrnum (object->elf, &count) != 0)
    return object_error (object, "program headers");
  for (int i = 0; (size_t)i < min_u64 (count, INT_MAX); i++)
    {
      GElf_Phdr segment;
      if (!gelf_getphdr (object->elf, i, &segment))
        return object_error (object, "program headers");
      if (segment.p_type != PT_LOAD)
        continue;
      marks->base = min_u64 (marks->base, segment.p_vaddr);
      if (segment.p_flags & PF_X)
        marks->code_end = segment.p_vaddr + segment.p_memsz;
      if (!(segment.p_flags & PF_W))
        marks->read_only_end = segment.p_vaddr + segment.p_memsz;
    }
  return NULL;
}

/* The GOT is left out, since code names its words one by one.  Where the
   relocations hold every pointer, nothing else is needed.  */
static void
list_data_sections (const struct object *object, struct image *image)
{
  static const char *const prefixes[]
      = { ".data",       ".rodata",     ".rdata", ".sdata",  ".tdata",
          ".init_array", ".fini_array", ".ctors", "__libc_", ".rela.dyn" };
  bool only_relocations
      = object->elf && object->elf_header.e_type == ET_DYN
        && bfd_get_section_by_name (object->bfd, ".rela.dyn")
        && !bfd_get_section_by_name (object->bfd, ".relr.dyn");
  for (asection *each = object->bfd->sections; each; each = each->next)
    if (has_suffix (each->name, "init_array")
        || has_suffix (each->name, "fini_array"))
      {
        image->hooks_start = image->hooks_end ? image->hooks_start : each->vma;
        image->hooks_end = each->vma + each->size;
      }
  uint64_t total = 0;
  for (asection *each = object->bfd->sections; each; each = each->next)
    for (size_t i = 0; i < ARRAY_SIZE (prefixes); i++)
      if (has_prefix (each->name, prefixes[i]) && each->flags & SEC_LOAD
          && (!only_relocations || has_prefix (each->name, ".rela"))
          && object_holds (object, (uint64_t)each->filepos, each->size)
          && (total += each->size) <= object->size)
        VECTOR_PUSH (&image->data_sections,
                     (struct data_section){
                         each->vma, each->size, (uint64_t)each->filepos,
                         has_prefix (each->name, ".rela") });
}

struct error *
object_describe (const struct object *object, struct image *image)
{
  image->target = object->target;
  image->is_elf = object->elf;
  image->build_id = build_id_text (object);
  image->landmarks.entry = target_code_address (
      &image->target, bfd_get_start_address (object->bfd));
  image->landmarks.base = object->elf ? NO_ADDRESS : object->pe_base;
  struct error *err = read_code_sections (object, image);
  if (err || (err = detect_system (object, image))
      || (err = detect_old_clang (object, &image->target)))
    return err;
  list_data_sections (object, image);
  image->has_libraries
      = !object->elf || bfd_get_section_by_name (object->bfd, ".interp")
        || bfd_get_section_by_name (object->bfd, ".gnu.version_r");
  return object->elf ? read_segments (object, &image->landmarks) : NULL;
}
