#include "symbols/listing.h"

#include <libiberty/safe-ctype.h>

#include "base/sort.h"
#include "symbols/pe_symbols.h"

#define BLANKS " \t"

enum
{
  /* How far a label without a size reaches if nothing follows it.  */
  REACH_LIMIT = 1 << 20,
  /* Code that is further apart than this is in different sections.  */
  SECTION_GAP = 1 << 12
};

struct listing
{
  struct image *image;
  label_list *code;
  label_list stops; /* Data, and the end of the text.  */
  bool has_addresses;

  /* What certain names give away about the program.  */
  bool is_decorated;   /* 32-bit Windows.  */
  bool has_thumb_bits; /* ARM, listed by an nm that does not know it.  */
  bool has_descriptors, has_entries; /* PPC64 ELFv1.  */
};

static void
listing_deinit (struct listing *listing)
{
  free (listing->stops.items);
}

/* Read a field of 2 to 16 hexadecimal digits, or 1 if ALLOW_SHORT, and the
   blanks after it.  */
static bool
read_number (char **text, bool allow_short, uint64_t *value)
{
  char *end = *text;
  uint64_t number = 0;
  for (; ISXDIGIT (*end); end++)
    number = number << 4
             | (unsigned)(ISDIGIT (*end) ? *end - '0' : TOLOWER (*end) - 'W');
  if (end - *text < (allow_short ? 1 : 2) || end - *text > 16
      || !ISBLANK (*end))
    return false;
  *value = number;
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
}

static void
add_symbol (struct listing *listing, struct label label, char class)
{
  bool is_code = strchr ("TtWwi", class);
  label.rank = label.size                     ? LABEL_DECLARED
               : class == 'T' || class == 'W' ? LABEL_GLOBAL
                                              : LABEL_LOCAL;
  listing->has_addresses |= label.address != 0;
  note_signs (listing, label.name, class);
  label_note_landmark (&label, listing->image);
  if (is_code && !label_is_marker (&label))
    VECTOR_PUSH (listing->code, label);
  else if (strchr ("BbDdGgRrSsVvu", class))
    VECTOR_PUSH (&listing->stops, label);
}

static bool
read_line (struct listing *listing, char *line)
{
  struct label label = { 0 };
  line += strspn (line, BLANKS);
  if (!read_number (&line, true, &label.address))
    /* An undefined symbol, a blank line, or nm's heading for a file.  */
    return !*line || (strchr ("Uvw", *line) && ISBLANK (line[1]))
           || has_suffix (line, ":");
  read_number (&line, false, &label.size);
  char class = *line;
  if (!(ISALPHA (class) || class == '?' || class == '-')
      || (line[1] && !ISBLANK (line[1])))
    return false;
  label.name = trim_name (line + 1);
  add_symbol (listing, label, class);
  return true;
}

static struct error *
read_lines (struct listing *listing, const char *path, char *text)
{
  text += text_mark_length (text);
  for (size_t number = 1; *text; number++)
    {
      char *line = text, *end = text + strcspn (text, "\r\n");
      text = end + (has_prefix (end, "\r\n") ? 2 : *end != '\0');
      *end = '\0';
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
  const label_list *stops = &listing->stops;
  uint64_t room = UINT64_MAX - label->address;
  if (label->size)
    return label->address + min_u64 (label->size, room);
  size_t rank = VECTOR_RANK (stops, address, label->address);
  if (rank && stops->items[rank - 1].address == label->address)
    return label->address;
  if (rank < stops->count)
    room = stops->items[rank].address - label->address;
  return label->address + min_u64 (REACH_LIMIT, room);
}

static void
make_sections (struct listing *listing)
{
  struct image *image = listing->image;
  VECTOR_PUSH (&listing->stops,
               (struct label){ .address = image->landmarks.etext });
  VECTOR_SORT (&listing->stops, address);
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
check_code (const struct listing *listing, const char *path)
{
  if (listing->has_descriptors && !listing->has_entries)
    return error_new ("%s: this lists function descriptors, not code; make it "
                      "with nm --synthetic",
                      path);
  if (listing->code->count > 1 && !listing->has_addresses)
    return error_new ("%s: every address is 0; a kernel shows the true ones "
                      "only to root",
                      path);
  VECTOR_FOR_EACH (label, listing->code)
    if (image_section_at (listing->image, label->address))
      return NULL;
  if (listing->code->count && listing->image->target.word_size)
    return error_new ("%s: none of these functions is in the code of %s", path,
                      listing->image->path);
  return error_new ("%s: no functions are listed (class T, t, W or i)", path);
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
  char *copy = names_alloc (image, text->size + 1);
  *(char *)mempcpy (copy, text->data, text->size) = '\0';

  CLEANUP (listing_deinit)
  struct listing listing = { .image = image, .code = labels };
  struct error *err = read_lines (&listing, path, copy);
  if (err)
    return err;
  if (listing.has_thumb_bits && !image->target.machine)
    image->target.machine = EM_ARM;
  VECTOR_FOR_EACH (label, labels)
    {
      label->address = target_code_address (&image->target, label->address);
      if (listing.is_decorated)
        label->name = pe_undecorate (copy + (label->name - copy));
    }
  if (!image->sections.count)
    make_sections (&listing);
  return check_code (&listing, path);
}
