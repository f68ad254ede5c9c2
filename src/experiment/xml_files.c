/* SPDX-License-Identifier: GPL-3.0-or-later */
/* An experiment's XML files, in the subset that gprofng's own parser decodes.
 */

#include <errno.h>
#include <inttypes.h>
#include <libxml/parser.h>
#include <libxml/threads.h>
#include <libxml/xmlwriter.h>

#include "base/ascii.h"
#include "experiment/data_files.h"

#define EXPERIMENT_VERSION "12.4"

/* Makes the viewer trust VIRTPC; clock packets borrow it from tag 0.  */
#define PRECISE_EVENTS "515"

struct xml
{
  xmlTextWriterPtr writer;
  struct arena texts;
  bool failed;
};

static int
append (void *out, const char *bytes, int size)
{
  bytebuf_bytes (out, bytes, (size_t)size);
  return size;
}

static void
check (struct xml *xml, int result)
{
  xml->failed |= result < 0;
}

/* The viewer decodes %XX% but not &#N;, which libxml2 would write for control
   characters and all that is not ASCII.  */
static xmlChar *
escape (const char *text)
{
  struct bytebuf out = { 0 };
  for (; *text; text++)
    if (*text >= ' ' && *text <= '~' && *text != '%')
      bytebuf_bytes (&out, text, 1);
    else
      bytebuf_printf (&out, "%%%02x%%", (unsigned char)*text);
  bytebuf_string (&out, "");
  return out.data;
}

static void
xml_close (struct xml *xml)
{
  check (xml, xmlTextWriterEndElement (xml->writer));
}

/* Start an element.  NAME is followed by the name and value of each attribute,
   and then by NULL.  An attribute whose value is NULL is left out.  */
static void
start_element (struct xml *xml, const char *const *name)
{
  check (xml, xmlTextWriterStartElement (xml->writer, (const xmlChar *)*name));
  for (name++; *name; name += 2)
    {
      AUTO_FREE xmlChar *value = name[1] ? escape (name[1]) : NULL;
      if (value)
        check (xml, xmlTextWriterWriteAttribute (
                        xml->writer, (const xmlChar *)*name, value));
    }
}

#define XML_OPEN(xml, ...)                                                    \
  start_element (xml, (const char *[]){ __VA_ARGS__, NULL })
#define XML_EMPTY(xml, ...) (XML_OPEN (xml, __VA_ARGS__), xml_close (xml))

/* Text that lives as long as the document.  */
#define XML_FORMAT(xml, ...)                                                  \
  arena_keep (&(xml)->texts, xasprintf (__VA_ARGS__))

/* Start a document in OUT, inside its <experiment> element.  */
static struct xml *
xml_begin (struct bytebuf *out)
{
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once (&once, xmlInitParser);
#if LIBXML_VERSION >= 21200
  /* Otherwise libxml2 aborts when memory runs out, and nothing is cleaned up.
   */
  if (xmlCheckThreadLocalStorage () != 0)
    xmalloc_failed (0);
#endif

  struct xml *xml = XCNEW (struct xml);
  xml->writer
      = xmlNewTextWriter (xmlOutputBufferCreateIO (append, NULL, out, NULL));
  /* "display html" looks for elements at the very start of a line.  */
  check (xml, xmlTextWriterSetIndent (xml->writer, 1));
  check (xml, xmlTextWriterSetIndentString (xml->writer, (const xmlChar *)""));
  check (xml, xmlTextWriterStartDocument (xml->writer, NULL, NULL, NULL));
  XML_OPEN (xml, "experiment", "version", EXPERIMENT_VERSION);
  return xml;
}

static struct error *
xml_end (struct xml *xml)
{
  check (xml, xmlTextWriterEndDocument (xml->writer));
  xmlFreeTextWriter (xml->writer);
  arena_deinit (&xml->texts);
  errno = ENOMEM; /* The writer's output is a buffer.  */
  struct error *err = xml->failed ? error_errno ("cannot write XML") : NULL;
  free (xml);
  return err;
}

/* The viewer prints what it is given, so it is given only printable text.  */
static void
write_text_element (struct xml *xml, const char *element, const char *text)
{
  AUTO_FREE char *printable = text_printable (text);
  AUTO_FREE xmlChar *escaped = escape (printable);
  XML_OPEN (xml, element);
  check (xml, xmlTextWriterWriteString (xml->writer, escaped));
  xml_close (xml);
}

static void
write_target (struct xml *xml, const struct profile *profile,
              const struct dialect *dialect)
{
  write_text_element (xml, "collector", PACKAGE_STRING);
  /* Given any "os" but SunOS, the viewer would renumber the threads in order
     of their first sample.  Without one, "display html" prints a warning.  */
  bool has_threads = profile->files.count || profile->has_timeline;
  XML_OPEN (xml, "system", "hostname", "unknown", "arch",
            dialect->architecture, "bigendian",
            dialect->big_endian ? "1" : "0", "os",
            has_threads ? NULL : "unknown", "pagesz", "4096");
  XML_EMPTY (xml, "cpu", "id", "0");
  xml_close (xml);
  XML_EMPTY (xml, "process", "wsize", dialect->word_size == 4 ? "32" : "64");
  if (profile->modules.count)
    write_text_element (xml, "process", profile->modules.items[0]->path);
  if (!profile->has_timeline)
    XML_EMPTY (xml, "setting", "faketime", "1");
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

static void
write_counter (struct xml *xml, uint32_t metric, const char *word,
               const char *title)
{
  AUTO_FREE char *printable = text_printable (title);
  XML_EMPTY (xml, "profile", "name", "hwsimctr", "hwcname", word, "int_name",
             word, "metric", printable, "cpuver", "0", "reg_num", "0",
             "interval", "1", "timecvt", "0", "memop", PRECISE_EVENTS, "tag",
             XML_FORMAT (xml, "%" PRIu32, counter_tag (metric)));
}

/* The viewer would merge counters that have the same word.  */
static void
write_counters (struct xml *xml, const struct profile *profile)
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
      char *word = metric_word (title);
      while (text_list_has (&words, word))
        word = reconcat (word, word, "_", NULL);
      write_counter (xml, metric, VECTOR_PUSH (&words, word), title);
    }
}

static void
write_packet_layout (struct xml *xml, enum packet_kind kind)
{
  XML_EMPTY (xml, "profdata", "fname", data_file_name (kind));
  XML_OPEN (xml, "profpckt", "kind", XML_FORMAT (xml, "%d", kind));
  unsigned offset = PACKET_HEADER_SIZE;
  for (const struct packet_field *field = packet_fields (kind); field->size;
       offset += field++->size)
    for (size_t i = 0; i < ARRAY_SIZE (field->names) && field->names[i]; i++)
      XML_EMPTY (xml, "field", "name", field->names[i], "offset",
                 XML_FORMAT (xml, "%u", offset), "type",
                 field->size == 4 ? "UINT32" : "UINT64");
  xml_close (xml);
}

static void
write_metrics (struct xml *xml, const struct profile *profile)
{
  /* A tick is a microsecond.  */
  XML_OPEN (xml, "profile", "name", "profile", "ptimer", "1", "numstates",
            "1");
  write_packet_layout (xml, PACKET_CLOCK);
  xml_close (xml);

  write_counters (xml, profile);
  XML_OPEN (xml, "profile", "name", "counters");
  write_packet_layout (xml, PACKET_COUNTER);
  xml_close (xml);
}

static const char *
in_seconds (struct xml *xml, uint64_t nanoseconds)
{
  return XML_FORMAT (xml, "%" PRIu64 ".%09" PRIu64,
                     nanoseconds / NANOSECONDS_PER_SECOND,
                     nanoseconds % NANOSECONDS_PER_SECOND);
}

static void
write_events (struct xml *xml, const struct profile *profile)
{
  const char *start = in_seconds (xml, 0);
  const char *end
      = in_seconds (xml, time_stamp (profile_duration (profile)) - START_TIME);
  XML_EMPTY (xml, "event", "kind", "run", "tstamp",
             in_seconds (xml, START_TIME), "time",
             XML_FORMAT (xml, "%" PRId64, profile->date), "tm_zone", "0");
  VECTOR_FOR_EACH (note, &profile->notes)
    {
      AUTO_FREE char *sentence = note_sentence (note);
      AUTO_FREE char *printable = text_printable (sentence);
      XML_EMPTY (xml, "event", "kind", "comment", "tstamp", start, "text",
                 printable);
    }
  /* These name the records of the overview file.  */
  XML_EMPTY (xml, "event", "kind", "sample", "tstamp", start, "id", "0",
             "label", "start");
  XML_EMPTY (xml, "event", "kind", "sample", "tstamp", end, "id", "1", "label",
             "end");
  XML_EMPTY (xml, "event", "kind", "exit", "tstamp", end);
}

struct error *
log_xml_write (const struct address_space *space, struct bytebuf *out)
{
  struct xml *xml = xml_begin (out);
  write_target (xml, space->profile, &space->dialect);
  write_metrics (xml, space->profile);
  write_events (xml, space->profile);
  return xml_end (xml);
}

struct error *
map_xml_write (const struct address_space *space, struct bytebuf *out)
{
  struct xml *xml = xml_begin (out);
  /* The modes are read and execute, and that checksum means none.  */
  VECTOR_FOR_EACH (mapping, &space->mappings)
    XML_EMPTY (
        xml, "event", "kind", "map", "object", "segment", "tstamp", "0.0",
        "vaddr", XML_FORMAT (xml, "0x%" PRIx64, mapping->first_pc), "size",
        XML_FORMAT (xml, "%" PRIu64, mapping->object->size), "foffset",
        XML_FORMAT (xml, "0x%" PRIx64, mapping->object->first_offset), "modes",
        "0x005", "chksum", "0xFFFFFFFF", "name", mapping->object->name);
  return xml_end (xml);
}
