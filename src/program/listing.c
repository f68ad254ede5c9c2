/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "program/listing.h"

#include <inttypes.h>

#include "base/ascii.h"
#include "base/map.h"
#include "base/sort.h"
#include "program/wlink_map.h"

#define BLANKS " \t"
#define HEX_DIGITS "0123456789abcdefABCDEF"

enum
{
  /* How far a label without a size reaches if nothing follows it.  */
  REACH_LIMIT = 1 << 20,
  /* Code that is further apart than this is in different sections.  */
  SECTION_GAP = 1 << 12,
  /* No program has both a function and a variable at addresses this low.  */
  TINY_ADDRESS = 64,
  /* Assembly code may have a few labels in the middle of a function.  */
  LABELS_PER_INNER_LABEL = 64
};

struct listing
{
  struct image *image;
  label_list *code;
  label_list *stops; /* Data, and the end of the text.  */
  uint64_t highest;  /* The address of any symbol.  */

  /* What shows that nm's options or a filter made it incomplete.  */
  bool has_sizes, has_statics, has_other_symbols;
  bool has_startup_code; /* That always has static functions.  */
  bool has_tiny_function, has_tiny_variable;

  /* What certain names show about the program.  */
  bool is_decorated;   /* 32-bit Windows.  */
  bool has_thumb_bits; /* ARM, listed by an nm that does not know it.  */
  bool has_descriptors, has_entries; /* PPC64 ELFv1.  */
};

/* Read a field of 2 to 16 hexadecimal digits, or 1 if ALLOW_SHORT, and the
   blanks after it.  */
static bool
read_number (char **text, bool allow_short, uint64_t *value)
{
  size_t digits = strspn (*text, HEX_DIGITS);
  char *end = *text + digits;
  if (digits < (allow_short ? 1 : 2) || digits > 16 || !is_blank (*end))
    return false;
  *value = strtoull (*text, NULL, 16);
  *text = end + strspn (end, BLANKS);
  return true;
}

/* The name may be empty, or demangled and so hold spaces.  */
static char *
trim_name (char *name)
{
  name += strspn (name, BLANKS);
  char *end = name + strcspn (name, "\t");
  while (end > name && end[-1] == ' ')
    end--;
  *end = '\0';
  return name;
}

static void
note_signs (struct listing *listing, const char *name, char class)
{
  listing->is_decorated |= strcmp (name, "_mainCRTStartup") == 0
                           || has_suffix (name, "CRTStartup@12");
  listing->has_thumb_bits
      |= strcmp (name, "$t") == 0 || has_prefix (name, "$t.");
  listing->has_descriptors |= class == 'D' && strcmp (name, "main") == 0;
  listing->has_entries |= strcmp (name, ".main") == 0;
  listing->has_startup_code |= strcmp (name, "_init") == 0
                               || strcmp (name, "_IO_stdin_used") == 0
                               || has_suffix (name, "mainCRTStartup");
}

static void
add_symbol (struct listing *listing, struct label label, char class)
{
  bool is_code = strchr ("TtWwi", class);
  label.rank = label.size                     ? LABEL_DECLARED
               : class == 'T' || class == 'W' ? LABEL_GLOBAL
                                              : LABEL_LOCAL;
  bool is_tiny = label.address && label.address < TINY_ADDRESS && !label.size;
  listing->highest = max_u64 (listing->highest, label.address);
  listing->has_sizes |= label.size != 0;
  listing->has_statics |= class == 't';
  listing->has_other_symbols |= !is_code;
  listing->has_tiny_function |= is_tiny && to_lower (class) == 't';
  listing->has_tiny_variable |= is_tiny && to_lower (class) == 'b';
  note_signs (listing, label.name, class);
  label_note_landmark (&label, listing->image);
  if (is_code && !label_is_marker (&label))
    VECTOR_PUSH (listing->code, label);
  else if (strchr ("BbDdGgRrSsVvu", class))
    VECTOR_PUSH (listing->stops, label);
}

/* Return the class of the symbol at LINE, which follows its address, or 0.  */
static char
read_symbol (char *line, struct label *label)
{
  read_number (&line, false, &label->size);
  char class = *line;
  if (!(is_alpha (class) || class == '?' || class == '-')
      || (line[1] && !is_blank (line[1])))
    return '\0';
  label->name = trim_name (line + 1);
  return class;
}

static bool
read_line (struct listing *listing, char *line)
{
  struct label label = { 0 };
  if (!read_number (&line, true, &label.address))
    {
      bool is_undefined = *line && strchr ("Uvw", *line) && is_blank (line[1]);
      listing->has_other_symbols |= is_undefined;
      /* nm gives each file a heading.  */
      return is_undefined || !*line || has_suffix (line, ":");
    }
  char class = read_symbol (line, &label);
  if (class)
    add_symbol (listing, label, class);
  return class != '\0';
}

static struct error *
read_lines (struct listing *listing, const char *path, char *text)
{
  for (size_t number = 1; *text; number++)
    {
      char *line = text_take_line (&text);
      if (!read_line (listing, line))
        return error_new ("%s: line %zu is not \"ADDRESS [SIZE] CLASS NAME\", "
                          "as nm prints it: %.60s",
                          path, number, line);
    }
  return NULL;
}

/* Where LABEL's code ends at the latest; at its start if it is really data,
   as a weak symbol may be.  */
static uint64_t
reach_of (const struct listing *listing, const struct label *label)
{
  const label_list *stops = listing->stops;
  uint64_t room = UINT64_MAX - label->address;
  if (label->size)
    return label->address + min_u64 (label->size, room);
  if (labels_find (stops, label->address))
    return label->address;
  size_t rank = VECTOR_RANK (stops, address, label->address);
  if (rank < stops->count)
    room = stops->items[rank].address - label->address;
  return label->address + min_u64 (REACH_LIMIT, room);
}

static void
make_sections (struct listing *listing)
{
  struct image *image = listing->image;
  VECTOR_PUSH (listing->stops,
               (struct label){ .address = image->landmarks.etext });
  VECTOR_SORT (listing->stops, address);
  labels_merge (listing->code);
  VECTOR_FOR_EACH (label, listing->code)
    {
      struct section section
          = { label->address, reach_of (listing, label), NO_ADDRESS,
              (unsigned)image->sections.count + 1 };
      struct section *last
          = image->sections.count ? VECTOR_LAST (&image->sections) : NULL;
      if (section.start == section.end)
        continue;
      if (last
          && section.start - min_u64 (section.start, last->end) < SECTION_GAP)
        last->end = max_u64 (last->end, section.end);
      else
        VECTOR_PUSH (&image->sections, section);
    }
}

static struct error *
check_usable (const struct listing *listing, const char *path)
{
  if (listing->has_descriptors && !listing->has_entries)
    return error_advise (
        error_new ("%s: this lists function descriptors, not code", path),
        "Make it with nm --synthetic", NULL);
  if (listing->code->count > 1 && !listing->highest)
    return error_advise (
        error_new ("%s: every address is 0", path),
        "List them as root: a kernel hides the true ones from other users",
        NULL);
  if (listing->has_tiny_function && listing->has_tiny_variable)
    return error_advise (error_new ("%s: this lists sizes in place of "
                                    "addresses, as nm --size-sort does",
                                    path),
                         "Make it with nm -S", NULL);
  if (listing->has_startup_code && !listing->has_statics
      && !listing->has_sizes)
    return error_advise (
        error_new ("%s: this lists only global symbols, without sizes, so "
                   "static functions would get their names",
                   path),
        "Make it with nm -S, and without -g", NULL);
  return NULL;
}

/* A label without a size runs to the next symbol, if that was not left out. */
static bool
has_known_end (const struct listing *listing, const struct label *label)
{
  bool lacks_statics = listing->has_startup_code && !listing->has_statics;
  bool is_cut_here
      = listing->has_other_symbols && label->address == listing->highest;
  return label->size || (!lacks_statics && !is_cut_here);
}

static struct error *
read_nm (const char *path, char *text, struct image *image, label_list *labels)
{
  AUTO_VECTOR label_list stops = { 0 };
  struct listing listing = { .image = image, .code = labels, .stops = &stops };
  struct error *err;
  if ((err = read_lines (&listing, path, text))
      || (err = check_usable (&listing, path)))
    return err;
  if (listing.has_thumb_bits && !image->target.machine)
    image->target.machine = EM_ARM;
  VECTOR_FOR_EACH (label, labels)
    {
      if (!has_known_end (&listing, label))
        label->size = 1;
      label->address = target_code_address (&image->target, label->address);
      if (listing.is_decorated)
        label->name = pe_undecorate (text + (label->name - text));
    }
  if (!image->sections.count)
    make_sections (&listing);
  return NULL;
}

struct error *
listing_read_labels (const char *path, const struct bytebuf *text,
                     struct image *image, label_list *labels)
{
  if (!text->size)
    return error_new ("%s: file is empty", path);
  if (memchr (text->data, '\0', text->size))
    return error_new ("%s: neither an object file nor a listing of symbols in "
                      "ASCII or UTF-8",
                      path);
  char *copy = ARENA_NEW (&image->arena, char, text->size + 1);
  memcpy (copy, text->data, text->size);
  bool is_map = wlink_is_map (text->data, text->size);
  struct error *err = (is_map ? wlink_read_map : read_nm) (
      path, copy + text_mark_length (copy), image, labels);
  if (err)
    return err;

  VECTOR_FOR_EACH (label, labels)
    if (image_section_at (image, label->address))
      return NULL;
  if (labels->count && image->target.word_size)
    return error_new ("%s: none of these functions is in the code of %s", path,
                      image->path);
  return error_new ("%s: no functions are listed (%s)", path,
                    is_map ? "in a segment of class CODE"
                           : "class T, t, W or i");
}

/* Fail if a name is both listed and in the program, but never at the same
   address.  Either side may lack a static function of that name.  */
static struct error *
check_names (const label_list *listed, const label_list *own)
{
  CLEANUP (map_deinit) struct map names = { 0 };
  CLEANUP (map_deinit) struct map places = { 0 };
  VECTOR_FOR_EACH (label, listed)
    {
      struct map_entry *name = map_insert_text (&names, label->name);
      uint64_t place[] = { name->number, label->address };
      map_insert (&places, place, sizeof place);
      name->value = label;
    }
  VECTOR_FOR_EACH (label, own)
    {
      struct map_entry *name = map_find_text (&names, label->name);
      uint64_t place[] = { name ? name->number : 0, label->address };
      if (name && map_find (&places, place, sizeof place))
        name->value = NULL;
    }
  VECTOR_FOR_EACH (label, own)
    {
      const struct map_entry *name = map_find_text (&names, label->name);
      if (name && name->value && *label->name)
        return error_new ("the program has no %s at 0x%" PRIx64, label->name,
                          ((const struct label *)name->value)->address);
    }
  return NULL;
}

/* Whether LABEL starts inside one of the program's OWN functions.  It is just
   a second entry if both that function and the next one are LISTED.  */
static bool
is_misplaced (const struct label *label, const label_list *listed,
              const label_list *own)
{
  size_t rank = VECTOR_RANK (own, address, label->address);
  const struct label *outer = rank ? &own->items[rank - 1] : label;
  /* nm --synthetic names the stubs, which the unwind table lumps.  */
  if (outer->address == label->address
      || label->address - outer->address >= outer->size
      || label->rank == LABEL_LOCAL || strchr (label->name, '@'))
    return false;
  return !labels_find (listed, outer->address)
         || (rank < own->count && !labels_find (listed, outer[1].address));
}

struct error *
listing_check (label_list *listed, label_list *own)
{
  struct error *err = check_names (listed, own);
  if (err)
    return err;
  labels_merge (listed);
  labels_merge (own);
  size_t inner = 0;
  VECTOR_FOR_EACH (label, listed)
    {
      size_t rank = VECTOR_RANK (own, address, label->address);
      inner += is_misplaced (label, listed, own);
      if (!label->size && rank < own->count
          && (label == VECTOR_LAST (listed)
              || own->items[rank].address < label[1].address))
        label->size = own->items[rank].address - label->address;
    }
  return inner * LABELS_PER_INNER_LABEL > listed->count
             ? error_new ("%zu listed functions start in the middle of the "
                          "program's",
                          inner)
             : NULL;
}
