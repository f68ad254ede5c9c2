/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "program/symbols.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <zlib.h>

#include "base/content.h"
#include "base/file.h"
#include "base/hash.h"
#include "program/listing.h"
#include "program/symbol_tables.h"
#include "program/wlink_map.h"

enum
{
  HEAD_SIZE = 64
};

struct loader
{
  struct image *image;
  struct object program, debug; /* Either may be unused.  */
  label_list labels;
};

static void
loader_deinit (struct loader *loader)
{
  object_deinit (&loader->program);
  object_deinit (&loader->debug);
  free (loader->labels.items);
}

/* Add OBJECT's size and build id or, if it has none, all its bytes.  */
static struct error *
identity_add_object (struct image *image, const struct object *object)
{
  const struct bfd_build_id *id = object->bfd->build_id;
  if (!id)
    return object_sum (object, 0, object->size, hash_bytes, &image->identity);
  identity_add (image, &object->size, sizeof object->size);
  identity_add (image, id->data, id->size);
  return NULL;
}

static struct error *
open_program (struct loader *loader)
{
  struct object *program = &loader->program;
  struct image *image = loader->image;
  struct error *err = object_open (program, image->path);
  if (err)
    return err;
  image->fd = program->fd;
  image->is_open = true;
  image->status = program->status;
  program->owns_fd = false;
  if (object_has_lines (program))
    image->line_source = LINES_IN_PROGRAM;
  return object_describe (program, image);
}

enum file_kind
{
  FILE_OTHER,
  FILE_OBJECT,
  FILE_MAP,
  FILE_UNREADABLE /* errno says why.  */
};

/* Only regular files are opened, so that a pipe keeps its writer.  */
static enum file_kind
kind_of_file (const char *path)
{
  char head[HEAD_SIZE + 1] = "";
  struct stat status;
  if (stat (path, &status) != 0 || !S_ISREG (status.st_mode)
      || access (path, R_OK) != 0)
    return FILE_OTHER;
  AUTO_CLOSE int fd = open (path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (fd < 0 || read (fd, head, HEAD_SIZE) < 0)
    return FILE_UNREADABLE;
  if (has_prefix (head, ELFMAG) || has_prefix (head, "MZ"))
    return FILE_OBJECT;
  return wlink_is_map (head, HEAD_SIZE) ? FILE_MAP : FILE_OTHER;
}

/* After an I/O error this is true, so that reading the map reports it.  */
static bool
is_wlink_map (const char *path)
{
  return kind_of_file (path) >= FILE_MAP;
}

/* Return the map that wlink wrote beside PROGRAM, or NULL.  */
static char *
find_wlink_map (const char *program)
{
  char *map = wlink_map_name (program);
  if (!is_wlink_map (map))
    memcpy (strrchr (map, '.'), ".MAP", sizeof ".MAP");
  if (is_wlink_map (map))
    return map;
  free (map);
  return NULL;
}

/* Read what the program itself shows of its functions, and its imports.  */
static struct error *
read_own_labels (struct loader *loader, label_list *labels)
{
  const struct object *program = &loader->program;
  struct image *image = loader->image;
  uint64_t identity = image->identity;
  struct error *err = symtab_read_labels (program, program, image, labels);
  if (!err && !labels->count && image->is_elf)
    err = elf_read_labels (program, program, SHT_DYNSYM, image, labels);
  /* The names come from the listing alone.  */
  image->identity = identity;
  return err ? err : unwind_read_labels (program, image, labels);
}

static struct error *
read_listing (struct loader *loader, const char *path)
{
  struct image *image = loader->image;
  CLEANUP (bytebuf_deinit) struct bytebuf text = { 0 };
  image->symbols_path = xstrdup (path);
  AUTO_VECTOR label_list own = { 0 };
  struct error *err = content_read (path, path, &text, &image->symbols_status);
  if (err || (image->is_open && (err = read_own_labels (loader, &own))))
    return err;
  if (!image->is_open)
    image->status = image->symbols_status;
  identity_add (image, text.data, text.size);
  if ((err = listing_read_labels (path, &text, image, &loader->labels)))
    return err;
  return error_wrap (listing_check (&loader->labels, &own),
                     "%s: not from the same build as %s", path, image->path);
}

/* Debug files: symbols and lines that were split from a program.  */

#define SYSTEM_FOLDER "/usr/lib/debug"

struct debug_link
{
  char name[NAME_MAX + 1]; /* Empty if there is no link.  */
  uint32_t checksum;
};

static struct error *
read_link (const struct object *program, struct debug_link *link)
{
  CLEANUP (contents_deinit) struct cursor in = { 0 };
  struct error *err = object_read_section (program, ".gnu_debuglink", &in);
  snprintf (link->name, sizeof link->name, "%s",
            lbasename (cursor_string (&in)));
  cursor_seek (&in, round_up (in.offset, 4));
  link->checksum = cursor_u32 (&in);
  return err;
}

static uint64_t
add_to_checksum (uint64_t checksum, const void *bytes, size_t size)
{
  return crc32_z (checksum, bytes, size);
}

static bool
same_layout (const struct image *a, const struct image *b)
{
  if (a->sections.count != b->sections.count)
    return false;
  for (size_t i = 0; i < a->sections.count; i++)
    if (a->sections.items[i].start != b->sections.items[i].start
        || a->sections.items[i].end != b->sections.items[i].end)
      return false;
  return true;
}

static struct error *
other_build (const struct loader *loader, const char *difference)
{
  return error_new ("%s: not from the same build as %s: %s",
                    loader->debug.path, loader->program.path, difference);
}

/* Open the file at PATH, and fail if the best available evidence tells its
   build from the program's.  */
static struct error *
open_debug_file (struct loader *loader, const char *path)
{
  const struct image *image = loader->image;
  struct object *debug = &loader->debug;
  CLEANUP (image_deinit) struct image other = { 0 };
  struct debug_link link;
  struct error *err = object_open (debug, path);
  if (err)
    return err;
  if (strcmp (loader->program.bfd_target, debug->bfd_target) != 0
      || image->target.machine != debug->target.machine)
    return other_build (loader, "they are for different systems");
  if ((err = object_describe (debug, &other))
      || (err = read_link (&loader->program, &link)))
    return err;
  if (image->build_id && other.build_id)
    return strcmp (image->build_id, other.build_id) != 0
               ? other_build (loader, "the build ids differ")
               : NULL;
  if (!same_layout (image, &other))
    return other_build (loader, "their code is at different addresses");
  if (image->has_code && other.has_code)
    {
      other.fd = debug->fd;
      bool differs = image_hash_code (image) != image_hash_code (&other);
      if ((errno = image->read_error) || (errno = other.read_error))
        return error_errno ("%s", image->read_error ? image->path : path);
      return differs ? other_build (loader, "their code differs") : NULL;
    }
  uint64_t checksum = 0;
  if (!*link.name
      || (err = object_sum (debug, 0, debug->size, add_to_checksum, &checksum))
      || checksum == link.checksum)
    return err;
  return other_build (loader, "the checksum in the debug link differs");
}

static void
list_candidates (const struct image *image, const char *link_name,
                 text_list *paths)
{
  AUTO_FREE char *real_path = lrealpath (image->path);
  const char *folder = dirname (real_path);
  if (*link_name)
    {
      text_list_add (paths, "%s/%s", folder, link_name);
      text_list_add (paths, "%s/.debug/%s", folder, link_name);
      text_list_add (paths, SYSTEM_FOLDER "%s/%s", folder, link_name);
    }
  const char *id = image->build_id, *roots[] = { folder, SYSTEM_FOLDER };
  for (size_t i = 0; id && strlen (id) > 2 && i < ARRAY_SIZE (roots); i++)
    text_list_add (paths, "%s/.build-id/%.2s/%s.debug", roots[i], id, id + 2);
}

/* Open the file that the program's debug link or build id leads to.  One that
   is missing or wrong is no error, but an I/O error is.  */
static struct error *
find_debug_file (struct loader *loader)
{
  struct image *image = loader->image;
  struct debug_link link;
  CLEANUP (text_list_deinit) text_list paths = { 0 };
  struct error *err = read_link (&loader->program, &link);
  list_candidates (image, link.name, &paths);
  VECTOR_FOR_EACH (path, &paths)
    {
      struct stat status;
      if (stat (*path, &status) != 0 || file_is_same (&status, &image->status))
        continue;
      error_free (err);
      if (!(err = open_debug_file (loader, *path)))
        return NULL;
      object_deinit (&loader->debug);
      loader->debug = (struct object){ 0 };
      /* A file that this user may not read is no transient failure.  */
      err->is_from_system &= access (*path, R_OK) == 0;
      if (err->is_from_system)
        break;
    }
  if (err && err->is_from_system)
    return error_wrap (err, "%s", image->path);
  image->debug_problem
      = !err && *link.name
            ? error_new ("its debug file %s was not found", link.name)
            : error_wrap (err, "its debug file cannot be used");
  return NULL;
}

/* Prefer the open debug file's symbols and lines to the program's own.  */
static struct error *
use_debug_file (struct loader *loader)
{
  const struct object *debug = &loader->debug;
  struct image *image = loader->image;
  AUTO_VECTOR label_list labels = { 0 };
  struct error *err;
  image->symbols_path = xstrdup (debug->path);
  image->symbols_status = debug->status;
  if (object_has_lines (debug))
    image->line_source = LINES_IN_SYMBOLS;
  if ((err = identity_add_object (image, debug))
      || (err = symtab_read_labels (debug, &loader->program, image, &labels)))
    return err;
  if (labels.count)
    loader->labels.count = 0;
  VECTOR_APPEND (&loader->labels, &labels);
  return file_check_unchanged (debug->fd, debug->path, &debug->status);
}

/* Choosing among the sources of symbols.  */

/* For a program that has no symbol table, and no debug file with one.  */
static struct error *
read_other_symbols (struct loader *loader)
{
  const struct object *program = &loader->program;
  struct image *image = loader->image;
  struct error *err = image->line_source == LINES_NONE
                          ? NULL
                          : dwarf_read_labels (image, &loader->labels);
  AUTO_FREE char *map = err || loader->labels.count || image->symbols_path
                            ? NULL
                            : find_wlink_map (image->path);
  if (map)
    return read_listing (loader, map);
  image->stripped = !loader->labels.count;
  return err || !image->is_elf ? err
                               : elf_read_labels (program, program, SHT_DYNSYM,
                                                  image, &loader->labels);
}

static struct error *
read_object_symbols (struct loader *loader, const char *debug_path)
{
  const struct object *program = &loader->program;
  struct image *image = loader->image;
  struct error *err
      = symtab_read_labels (program, program, image, &loader->labels);
  if (!err && debug_path)
    err = open_debug_file (loader, debug_path);
  else if (!err && (!loader->labels.count || image->line_source == LINES_NONE))
    err = find_debug_file (loader);
  if (err || (loader->debug.bfd && (err = use_debug_file (loader))))
    return err;
  return loader->labels.count ? NULL : read_other_symbols (loader);
}

/* The file could not be opened as a program, for the reason ERR.  It may be a
   map, or a DOS program, for which a LISTING or its map has to stand in.  */
static struct error *
read_substitute (struct loader *loader, const char *listing, struct error *err)
{
  const char *path = loader->image->path;
  AUTO_FREE char *map = NULL;
  if (loader->program.target.system != SYSTEM_DOS)
    listing = !listing && !err->is_from_system && is_wlink_map (path) ? path
                                                                      : NULL;
  else if (!listing)
    listing = map = find_wlink_map (path);
  if (!listing)
    return err;
  error_free (err);
  return read_listing (loader, listing);
}

/* Take the symbols from LISTING or DEBUG_PATH, if one is given.  */
static struct error *
read_program (struct loader *loader, const char *listing,
              const char *debug_path)
{
  const struct object *program = &loader->program;
  struct image *image = loader->image;
  struct error *err = open_program (loader);
  if (err)
    return debug_path ? err : read_substitute (loader, listing, err);
  if ((err = identity_add_object (image, program))
      || (image->is_elf && (err = linkage_read (program, image))))
    return err;
  return listing ? read_listing (loader, listing)
                 : read_object_symbols (loader, debug_path);
}

static struct error *
read_labels (struct loader *loader, const char *path, const char *symbols_path)
{
  if (!symbols_path)
    return read_program (loader, NULL, NULL);
  enum file_kind kind = kind_of_file (symbols_path);
  if (kind == FILE_UNREADABLE)
    return error_errno ("%s", symbols_path);
  if (kind == FILE_OBJECT)
    return read_program (loader, NULL, path ? symbols_path : NULL);
  return path ? read_program (loader, symbols_path, NULL)
              : read_listing (loader, symbols_path);
}

static struct error *
make_functions (struct loader *loader)
{
  struct image *image = loader->image;
  struct error *err = image->is_elf ? plt_read_labels (&loader->program, image,
                                                       &loader->labels)
                                    : NULL;
  if (err)
    return err;
  labels_to_functions (&loader->labels, image);
  image_finish (image);
  return image_check_unchanged (image);
}

/* Take the lock, and prepare the zeroed IMAGE.  */
static struct loader
begin_loading (const char *path, struct image *image)
{
  image_init (image, path);
  object_lock ();
  return (struct loader){ .image = image };
}

static struct error *
finish_loading (struct loader *loader, struct error *err)
{
  if (!err)
    err = make_functions (loader);
  loader_deinit (loader);
  object_unlock ();
  return err;
}

struct error *
symbols_load (const char *path, const char *symbols_path, struct image *image)
{
  struct loader loader = begin_loading (path ? path : symbols_path, image);
  struct error *err = read_labels (&loader, path, symbols_path);
  if (symbols_path && !image->symbols_path)
    {
      image->symbols_path = xstrdup (symbols_path);
      image->symbols_status = image->status;
    }
  return finish_loading (&loader, err);
}

/* The BSDs start the profiled range at a symbol that is not exported.  */
static bool
needs_all_symbols (const struct object *program)
{
  for (asection *each = program->bfd->sections; each; each = each->next)
    if (strcmp (each->name, ".note.tag") == 0
        || has_suffix (each->name, "bsd.ident"))
      return true;
  return !object_section (program, ".dynsym");
}

static struct error *
read_outline (struct loader *loader, unsigned *symbol_kinds)
{
  const struct object *program = &loader->program;
  struct error *err = open_program (loader);
  if (err)
    return read_substitute (loader, NULL, err);
  bool has_lines = loader->image->line_source != LINES_NONE,
       has_symbols
       = bfd_get_symtab_upper_bound (program->bfd) > (long)sizeof (asymbol *),
       has_link = object_section (program, ".gnu_debuglink");
  *symbol_kinds = 4U * has_lines + 2U * has_symbols + has_link;
  return needs_all_symbols (program)
             ? read_object_symbols (loader, NULL)
             : elf_read_labels (program, program, SHT_DYNSYM, loader->image,
                                &loader->labels);
}

struct error *
symbols_load_outline (const char *path, struct image *image,
                      unsigned *symbol_kinds)
{
  struct loader loader = begin_loading (path, image);
  return finish_loading (&loader, read_outline (&loader, symbol_kinds));
}

bool
symbols_is_program (const char *path)
{
  return kind_of_file (path) != FILE_OTHER;
}

/* A DOS program is known only by its linker's map.  */
bool
symbols_may_be_in (const struct bytebuf *head)
{
  if (wlink_is_map (head->data, head->size))
    return true;
  if (head->size < sizeof (Elf32_Ehdr))
    return false;
  /* One of the two bytes is 0, whatever their order.  */
  unsigned type = head->data[EI_NIDENT] | head->data[EI_NIDENT + 1];
  return memcmp (head->data, ELFMAG, SELFMAG) == 0
             ? type == ET_EXEC || type == ET_DYN
             : memcmp (head->data, "MZ", 2) == 0
                   && memmem (head->data, head->size, "PE\0", sizeof "PE\0");
}
