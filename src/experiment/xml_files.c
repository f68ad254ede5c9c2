/* An experiment's XML files, in the subset that gprofng's own parser decodes.
   "display html" looks for elements at the very start of a line.  */

#include <inttypes.h>
#include <libxml/entities.h>

#include "base/ascii.h"
#include "experiment/data_files.h"

#define PROLOGUE "<?xml version=\"1.0\"?>\n<experiment version=\"12.4\">\n"
#define EPILOGUE "</experiment>\n"

/* The layouts of the packets that data_files.c writes.  VIRTPC is the PC of a
   precise counter event.  The viewer puts it in place of the leaf, so that no
   version moves the leaf off its instruction.  */
#define FIELD(name, offset, bits)                                             \
  "<field name=\"" #name "\" offset=\"" #offset "\" type=\"UINT" #bits "\"/"  \
  ">\n"

/* clang-format off */
#define COMMON_FIELDS                                                         \
  FIELD (THRID, 4, 32) FIELD (LWPID, 4, 32) FIELD (TSTAMP, 8, 64)             \
  FIELD (LEAFPC, 16, 64) FIELD (VIRTPC, 16, 64) FIELD (FRINFO, 24, 64)

static const char clock_fields[] = COMMON_FIELDS
  FIELD (NTICK, 32, 32) FIELD (MSTATE, 36, 32) FIELD (CPUID, 40, 32);

static const char counter_fields[] = COMMON_FIELDS
  FIELD (HWCINT, 32, 64) FIELD (HWCTAG, 40, 32) FIELD (CPUID, 44, 32);
/* clang-format on */

/* The viewer decodes %XX% but not &#N;, so that stands for control characters
   and all that is not ASCII.  The caller frees the result.  */
static char *
escape (const char *text)
{
  CLEANUP (bytebuf_deinit) struct bytebuf ascii = { 0 };
  for (; *text; text++)
    if (*text >= ' ' && *text <= '~' && *text != '%')
      bytebuf_bytes (&ascii, text, 1);
    else
      bytebuf_printf (&ascii, "%%%02x%%", (unsigned char)*text);
  bytebuf_string (&ascii, "");
  xmlChar *escaped = xmlEncodeSpecialChars (NULL, ascii.data);
  if (!escaped)
    xmalloc_failed (ascii.size);
  return (char *)escaped;
}

/* The viewer prints what it is given, so it is given only printable text.  */
static char *
escape_printable (const char *text)
{
  AUTO_FREE char *printable = text_printable (text);
  return escape (printable);
}

static void
write_target (const struct profile *profile, const struct dialect *dialect,
              struct bytebuf *out)
{
  /* Given any "os" but SunOS, the viewer would renumber the threads in order
     of their first sample.  Without one, "display html" prints a warning.  */
  bool has_threads = profile->files.count || profile->has_timeline;
  AUTO_FREE char *program = escape_printable (profile_program (profile));
  bytebuf_printf (out,
                  "<collector>" PACKAGE_STRING "</collector>\n"
                  "<system hostname=\"unknown\" arch=\"%s\" bigendian=\"%d\"%s"
                  " pagesz=\"4096\">\n<cpu id=\"0\"/>\n</system>\n"
                  "<process wsize=\"%u\"/>\n",
                  dialect->architecture, dialect->big_endian,
                  has_threads ? "" : " os=\"unknown\"",
                  8 * dialect->word_size);
  if (profile->modules.count)
    bytebuf_printf (out, "<process>%s</process>\n", program);
  if (!profile->has_timeline)
    bytebuf_text (out, "<setting faketime=\"1\"/>\n");
}

/* The word for -metrics has no punctuation, which that option would parse.  */
static char *
metric_word (const char *title)
{
  char *word = concat (is_alpha (*title) ? "" : "n", title, NULL);
  for (char *c = word; *c; c++)
    *c = is_alnum (*c) ? to_lower (*c) : '_';
  return word;
}

/* The viewer would merge counters that have the same word.  The "memop" makes
   it trust VIRTPC; clock packets borrow that from tag 0.  */
static void
write_counters (const struct profile *profile, struct bytebuf *out)
{
  static const char *const reserved[]
      = { "totalcpu", "total", "name", "size", "address" };
  CLEANUP (text_list_deinit) text_list words = { 0 };
  for (size_t i = 0; i < ARRAY_SIZE (reserved); i++)
    text_list_add (&words, "%s", reserved[i]);
  for (uint32_t metric = METRIC_CALLS; metric < profile_metric_count (profile);
       metric++)
    {
      const char *title = profile_metric_title (profile, metric);
      AUTO_FREE char *escaped = escape_printable (title);
      char *word = metric_word (title);
      while (text_list_has (&words, word))
        word = reconcat (word, word, "_", NULL);
      VECTOR_PUSH (&words, word);
      bytebuf_printf (
          out,
          "<profile name=\"hwsimctr\" hwcname=\"%s\" int_name=\"%s\" "
          "metric=\"%s\" cpuver=\"0\" reg_num=\"0\" interval=\"1\" "
          "timecvt=\"0\" memop=\"515\" tag=\"%" PRIu32 "\"/>\n",
          word, word, escaped, counter_tag (metric));
    }
}

static void
write_layout (const char *attributes, enum packet_kind kind,
              const char *fields, struct bytebuf *out)
{
  bytebuf_printf (out,
                  "<profile %s>\n<profdata fname=\"%s\"/>\n"
                  "<profpckt kind=\"%d\">\n%s</profpckt>\n</profile>\n",
                  attributes, data_file_name (kind), kind, fields);
}

/* Start an event of this KIND, which happens after NANOSECONDS.  */
static void
begin_event (const char *kind, uint64_t nanoseconds, struct bytebuf *out)
{
  bytebuf_printf (out, "<event kind=\"%s\" tstamp=\"", kind);
  bytebuf_decimal (out, nanoseconds, 9);
}

static void
write_events (const struct profile *profile, struct bytebuf *out)
{
  uint64_t end = time_stamp (profile_duration (profile)) - START_TIME;
  begin_event ("run", START_TIME, out);
  bytebuf_printf (out, "\" time=\"%" PRId64 "\" tm_zone=\"0\"/>\n",
                  profile->date);
  VECTOR_FOR_EACH (note, &profile->notes)
    {
      AUTO_FREE char *sentence = note_sentence (note);
      AUTO_FREE char *escaped = escape_printable (sentence);
      begin_event ("comment", 0, out);
      bytebuf_printf (out, "\" text=\"%s\"/>\n", escaped);
    }
  /* These name the records of the overview file.  */
  begin_event ("sample", 0, out);
  bytebuf_text (out, "\" id=\"0\" label=\"start\"/>\n");
  begin_event ("sample", end, out);
  bytebuf_text (out, "\" id=\"1\" label=\"end\"/>\n");
  begin_event ("exit", end, out);
  bytebuf_text (out, "\"/>\n");
}

void
log_xml_write (const struct address_space *space, struct bytebuf *out)
{
  bytebuf_text (out, PROLOGUE);
  write_target (space->profile, &space->dialect, out);
  /* A tick is a microsecond.  */
  write_layout ("name=\"profile\" ptimer=\"1\" numstates=\"1\"", PACKET_CLOCK,
                clock_fields, out);
  write_counters (space->profile, out);
  write_layout ("name=\"counters\"", PACKET_COUNTER, counter_fields, out);
  write_events (space->profile, out);
  bytebuf_text (out, EPILOGUE);
}

void
map_xml_write (const struct address_space *space, struct bytebuf *out)
{
  bytebuf_text (out, PROLOGUE);
  VECTOR_FOR_EACH (mapping, &space->mappings)
    {
      const struct standin *object = mapping->object;
      AUTO_FREE char *name = escape (object->name);
      /* The modes are read and execute, and that checksum means none.  */
      bytebuf_printf (out,
                      "<event kind=\"map\" object=\"segment\" tstamp=\"0.0\" "
                      "vaddr=\"0x%" PRIx64 "\" size=\"%" PRIu64
                      "\" foffset=\"0x%" PRIx64 "\" modes=\"0x005\" "
                      "chksum=\"0xFFFFFFFF\" name=\"%s\"/>\n",
                      mapping->first_pc, object->size, object->first_offset,
                      name);
    }
  bytebuf_text (out, EPILOGUE);
}
