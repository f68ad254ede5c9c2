/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "program/dwarf/dwarf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <gelf.h>

#include "base/elf_writer.h"
#include "base/file.h"
#include "base/path.h"
#include "program/object.h"

/* A larger file is mapped, since little of it is needed.  If that is cut short
   while it is being read, SIGBUS ends the run.  */
enum
{
  READ_LIMIT = 16 << 20
};

/* libdw reads neither PE files nor, in older versions, sections compressed
   with zstd.  libbfd reads both, and they are put into an ELF file.  */
static void
copy_sections (const struct object *object, struct bytebuf *out)
{
  static const char *const names[]
      = { ".debug_info",     ".debug_abbrev",     ".debug_line",
          ".debug_line_str", ".debug_str",        ".debug_str_offsets",
          ".debug_addr",     ".debug_ranges",     ".debug_rnglists",
          ".debug_types",    ".gnu_debugaltlink", ".debug_sup" };
  const struct target *target = &object->target;
  CLEANUP (elf_writer_deinit) struct elf_writer elf;
  elf_writer_init (&elf, target->machine, target->word_size,
                   target->big_endian);
  for (size_t i = 0; i < ARRAY_SIZE (names); i++)
    {
      struct cursor in = { 0 };
      error_free (object_read_section (object, names[i], &in));
      elf_add_section (
          &elf, names[i], (struct section_header){ .type = SHT_PROGBITS },
          &(struct bytebuf){ .data = (void *)in.data, .size = in.size });
    }
  elf_finish (&elf, 0);
  VECTOR_FOR_EACH (part, &elf.parts)
    bytebuf_bytes (out, part->data, part->size);
}

static struct error *
copy_dwarf (struct dwarf_file *file, const char *path, int fd,
            const struct stat *status)
{
  CLEANUP (object_deinit) struct object object = { 0 };
  struct error *err = object_borrow (&object, path, fd, status);
  uint64_t start, size;
  if (err)
    return err;
  if (!object_find_appended (&object, &start, &size))
    {
      copy_sections (&object, &file->copy);
      return NULL;
    }
  /* Its addresses count from the program's first section.  */
  file->bias = object.bfd->sections ? object.bfd->sections->vma : 0;
  return file_read_at (fd, start, bytebuf_extend (&file->copy, size), size)
             ? NULL
             : error_errno ("%s", path);
}

static bool
needs_copy (Elf *elf)
{
  GElf_Chdr header;
  for (Elf_Scn *section = NULL; (section = elf_nextscn (elf, section));)
    if (gelf_getchdr (section, &header) && header.ch_type != ELFCOMPRESS_ZLIB)
      return true;
  return elf_kind (elf) != ELF_K_ELF;
}

/* Return a debug section, which libdw has decompressed by now.  NAME has no
   leading dot.  */
static struct cursor
section_content (Dwarf *dwarf, const char *name)
{
  Elf *elf = dwarf_getelf (dwarf);
  size_t names;
  GElf_Shdr header;
  const char *ident = elf_getident (elf, NULL);
  for (Elf_Scn *section = NULL; elf_getshdrstrndx (elf, &names) == 0
                                && (section = elf_nextscn (elf, section));)
    {
      const char *found = gelf_getshdr (section, &header)
                              ? elf_strptr (elf, names, header.sh_name)
                              : NULL;
      if (!found || *found != '.'
          || strcmp (found + (found[1] == 'z' ? 2 : 1), name) != 0)
        continue;
      Elf_Data *data = elf_getdata (section, NULL);
      if (data && data->d_buf)
        return (struct cursor){ data->d_buf, data->d_size,
                                .big_endian = ident[EI_DATA] == ELFDATA2MSB };
    }
  return (struct cursor){ 0 };
}

struct line_sections
dwarf_line_sections (Dwarf *dwarf)
{
  return (struct line_sections){ section_content (dwarf, "debug_line"),
                                 section_content (dwarf, "debug_line_str"),
                                 section_content (dwarf, "debug_str") };
}

/* A supplement is the file to which dwz has moved what several programs' debug
   information has in common.  This is how a program names it, in
   .gnu_debugaltlink or .debug_sup, and how it names itself.  */
struct reference
{
  const char *path;
  const void *id;
  ssize_t id_size; /* Not above 0 if there is no reference.  */
};

/* The checksum's length is a LEB128 number, but it fits in one byte.  */
static struct reference
read_debug_sup (Dwarf *dwarf)
{
  struct cursor in = section_content (dwarf, "debug_sup");
  struct reference reference = { 0 };
  if (!in.size)
    return reference;
  cursor_seek (&in, sizeof (uint16_t) + sizeof (uint8_t));
  reference.path = cursor_string (&in);
  uint8_t size = cursor_u8 (&in);
  reference.id = cursor_bytes (&in, size);
  reference.id_size = in.overrun ? 0 : size;
  return reference;
}

/* libdw knows neither .debug_sup, nor the folder of a file that was copied to
   memory.  */
static Dwarf *
open_beside (int fd, const char *name)
{
  AUTO_FREE char *link = xasprintf ("/proc/self/fd/%d", fd);
  AUTO_FREE char *real = lrealpath (link);
  AUTO_FREE char *folder = path_folder (real);
  AUTO_FREE char *path
      = *name == '/' ? xstrdup (name) : concat (folder, "/", name, NULL);
  AUTO_CLOSE int opened = -1;
  struct stat status;
  struct error *err = open_regular (path, &opened, &status);
  Dwarf *supplement = err ? NULL : dwarf_begin (opened, DWARF_C_READ);
  error_free (err);
  if (supplement)
    elf_cntl (dwarf_getelf (supplement), ELF_C_FDDONE);
  return supplement;
}

/* Give FILE, which was read from FD, its supplement if it needs one.  libdw
   accepts any file that has the recorded name, so fail if the id differs.  */
static bool
attach_supplement (struct dwarf_file *file, int fd)
{
  struct reference wanted = read_debug_sup (file->dwarf);
  bool is_gnu = wanted.id_size <= 0;
  if (is_gnu)
    wanted.id_size
        = dwelf_dwarf_gnu_debugaltlink (file->dwarf, &wanted.path, &wanted.id);
  if (wanted.id_size <= 0)
    return true;
  Dwarf *supplement = is_gnu ? dwarf_getalt (file->dwarf) : NULL;
  if (!supplement
      && (supplement = file->supplement = open_beside (fd, wanted.path)))
    dwarf_setalt (file->dwarf, supplement);
  file->lacks_supplement = !supplement;
  if (!supplement)
    return true;

  struct reference found = read_debug_sup (supplement);
  if (is_gnu)
    found.id_size
        = dwelf_elf_gnu_build_id (dwarf_getelf (supplement), &found.id);
  return found.id_size == wanted.id_size
         && memcmp (wanted.id, found.id, (size_t)found.id_size) == 0;
}

/* Unlike dwarf_get_units, this goes on after a unit that is damaged.  */
static void
list_units (struct dwarf_file *file)
{
  size_t header_size;
  Dwarf_Off offset = 0;
  for (Dwarf_Off next;
       dwarf_next_unit (file->dwarf, offset, &next, &header_size, NULL, NULL,
                        NULL, NULL, NULL, NULL)
           == 0
       && next > offset;
       offset = next)
    {
      Dwarf_Die unit;
      int tag = dwarf_offdie (file->dwarf, offset + header_size, &unit)
                    ? dwarf_tag (&unit)
                    : 0;
      if (tag == DW_TAG_compile_unit || tag == DW_TAG_skeleton_unit)
        VECTOR_PUSH (&file->units, unit);
      else if (tag != DW_TAG_partial_unit && tag != DW_TAG_type_unit)
        file->damaged_units++;
    }
  file->damaged_units
      += offset < section_content (file->dwarf, "debug_info").size;
}

static struct error *
open_descriptor (struct dwarf_file *file, const char *path, int fd,
                 const struct stat *status)
{
  struct error *err = file_check_unchanged (fd, path, status);
  if (err)
    return err;
  object_lock ();
  errno = 0;
  elf_version (EV_CURRENT);
  file->elf = elf_begin (
      fd, status->st_size > READ_LIMIT ? ELF_C_READ_MMAP : ELF_C_READ, NULL);
  /* libdw would take a section that cannot be read for one that is absent.  */
  if (!elf_rawfile (file->elf, NULL))
    err = error_errno ("%s: cannot read its debug information", path);
  else if (needs_copy (file->elf))
    {
      elf_end (file->elf);
      err = copy_dwarf (file, path, fd, status);
      file->elf
          = err ? NULL : elf_memory ((char *)file->copy.data, file->copy.size);
    }
  object_unlock ();

  file->dwarf = err ? NULL : dwarf_begin_elf (file->elf, DWARF_C_READ, NULL);
  if (!file->dwarf && !err && errno == ENOMEM)
    err = error_errno ("%s: cannot read its debug information", path);
  if (!file->dwarf || !attach_supplement (file, fd))
    file->damaged_units = 1;
  else
    {
      file->lines = dwarf_line_sections (file->dwarf);
      list_units (file);
    }
  elf_cntl (file->elf, ELF_C_FDDONE);
  struct error *changed = file_check_unchanged (fd, path, status);
  if (changed)
    error_free (err);
  return changed ? changed : err;
}

struct error *
dwarf_file_open (struct dwarf_file *file, const struct image *image)
{
  file->image = image;
  if (image->line_source != LINES_IN_SYMBOLS)
    return open_descriptor (file, image->path, image->fd, &image->status);
  AUTO_CLOSE int fd = -1;
  struct stat status;
  struct error *err = open_regular (image->symbols_path, &fd, &status);
  return err ? err
             : open_descriptor (file, image->symbols_path, fd,
                                &image->symbols_status);
}

void
dwarf_file_deinit (struct dwarf_file *file)
{
  arena_deinit (&file->scratch);
  map_deinit (&file->programs);
  dwarf_end (file->dwarf);
  dwarf_end (file->supplement);
  elf_end (file->elf);
  bytebuf_deinit (&file->copy);
  free (file->units.items);
}

/* Its entries.  */

/* A longer chain of references is treated as a loop.  */
enum
{
  CHAIN_LIMIT = 16
};

bool
die_referred_to (Dwarf_Attribute *reference, Dwarf_Die *target)
{
  if (reference && reference->form == DW_FORM_ref_sup4)
    reference->form = DW_FORM_GNU_ref_alt;
  return dwarf_formref_die (reference, target) != NULL;
}

Dwarf_Attribute *
die_attribute (const Dwarf_Die *die, unsigned name, Dwarf_Attribute *result)
{
  Dwarf_Die each = *die;
  for (int steps = 0; steps < CHAIN_LIMIT; steps++)
    {
      if (dwarf_attr (&each, name, result))
        return result;
      if ((!dwarf_attr (&each, DW_AT_abstract_origin, result)
           && !dwarf_attr (&each, DW_AT_specification, result))
          || !die_referred_to (result, &each))
        break;
    }
  return NULL;
}

/* A zero byte ends each list of children, and the parent's sibling follows it.
   Asking libdw for that sibling would pass over the children a second time. */
static bool
leave_lists (struct die_walk *walk, unsigned char *next)
{
  Dwarf_CU *unit = walk->die.cu;
  for (;
       next && dwarf_die_addr_die (dwarf_cu_getdwarf (unit), next, &walk->die)
       && walk->die.cu == unit;
       next++)
    {
      if (*next)
        return true;
      if (--walk->depth == 0)
        break;
    }
  return false;
}

bool
die_walk_next (struct die_walk *walk, bool enter)
{
  Dwarf_Die next;
  if (enter && walk->depth < DIE_DEPTH_LIMIT
      && dwarf_child (&walk->die, &next) == 0)
    {
      *walk = (struct die_walk){ next, walk->depth + 1 };
      return true;
    }
  int result = walk->depth ? dwarf_siblingof (&walk->die, &next) : -1;
  if (result == 0)
    walk->die = next;
  return result == 0 || (result > 0 && leave_lists (walk, next.addr));
}

bool
dwarf_file_unit_root (Dwarf_Die *unit, Dwarf_Die *root)
{
  uint8_t type;
  if (dwarf_cu_info (unit->cu, NULL, &type, NULL, root, NULL, NULL, NULL) != 0)
    return false;
  if (type != DW_UT_skeleton)
    *root = *unit;
  return root->addr != NULL;
}

void
dwarf_file_visit_functions (Dwarf_Die *root, bool is_thorough,
                            void (*visit) (void *state, Dwarf_Die *die),
                            void *state)
{
  struct die_walk walk = { *root, 0 };
  for (bool enter = true; die_walk_next (&walk, enter);)
    {
      int tag = dwarf_tag (&walk.die);
      if (tag == DW_TAG_subprogram || (tag == DW_TAG_label && walk.depth == 1))
        visit (state, &walk.die);
      enter = tag == DW_TAG_namespace || tag == DW_TAG_module
              || (is_thorough && tag != DW_TAG_inlined_subroutine);
    }
}

const char *
dwarf_file_function_name (Dwarf_Die *die)
{
  static const unsigned attributes[]
      = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };
  for (size_t i = 0; i < ARRAY_SIZE (attributes); i++)
    {
      Dwarf_Attribute value;
      const char *name
          = dwarf_formstring (die_attribute (die, attributes[i], &value));
      if (name && *name)
        return name;
    }
  return NULL;
}
