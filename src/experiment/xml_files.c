#include "experiment/xml_files.h"

#include <errno.h>
#include <inttypes.h>
#include <libxml/parser.h>
#include <libxml/threads.h>
#include <libxml/xmlwriter.h>
#include <stdarg.h>

#include "base/ascii.h"
#include "experiment/data_files.h"

#define EXPERIMENT_VERSION "12.4"

/* Makes the viewer trust VIRTPC; clock packets borrow it from tag 0.  */
enum
{
  PRECISE_EVENTS = 0x203,
  PAGE_BYTES = 4096
};

struct xml
{
  xmlTextWriterPtr writer;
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
xml_open (struct xml *xml, const char *element)
{
  check (xml,
         xmlTextWriterStartElement (xml->writer, (const xmlChar *)element));
}

static void
xml_close (struct xml *xml)
{
  check (xml, xmlTextWriterEndElement (xml->writer));
}

static void
xml_attribute (struct xml *xml, const char *name, const char *value)
{
  AUTO_FREE xmlChar *escaped = escape (value);
  check (xml, xmlTextWriterWriteAttribute (xml->writer, (const xmlChar *)name,
                                           escaped));
}

static void xml_number (struct xml *xml, const char *name, const char *format,
                        ...) PRINTF_LIKE (3);

static void
xml_number (struct xml *xml, const char *name, const char *format, ...)
{
  char value[sizeof "18446744073709551615.000000000"];
  va_list args;
  va_start (args, format);
  vsnprintf (value, sizeof value, format, args);
  va_end (args);
  xml_attribute (xml, name, value);
}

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
  xml_open (xml, "experiment");
  xml_attribute (xml, "version", EXPERIMENT_VERSION);
  return xml;
}

static struct error *
xml_end (struct xml *xml)
{
  check (xml, xmlTextWriterEndDocument (xml->writer));
  xmlFreeTextWriter (xml->writer);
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
  xml_open (xml, element);
  check (xml, xmlTextWriterWriteString (xml->writer, escaped));
  xml_close (xml);
}

static void
write_target (struct xml *xml, const struct profile *profile,
              const struct dialect *dialect)
{
  write_text_element (xml, "collector", PACKAGE_STRING);
  xml_open (xml, "system");
  xml_attribute (xml, "hostname", "unknown");
  xml_attribute (xml, "arch", dialect->architecture);
  xml_number (xml, "bigendian", "%d", dialect->big_endian);
  /* Given any "os" but SunOS, the viewer would renumber the threads in order
     of their first sample.  Without one, "display html" prints a warning.  */
  if (!profile->files.count && !profile->has_timeline)
    xml_attribute (xml, "os", "unknown");
  xml_number (xml, "pagesz", "%d", PAGE_BYTES);
  xml_open (xml, "cpu");
  xml_attribute (xml, "id", "0");
  xml_close (xml);
  xml_close (xml);

  xml_open (xml, "process");
  xml_number (xml, "wsize", "%u", 8 * dialect->word_size);
  xml_close (xml);
  if (profile->modules.count)
    write_text_element (xml, "process", profile->modules.items[0]->path);
  if (!profile->has_timeline)
    {
      xml_open (xml, "setting");
      xml_attribute (xml, "faketime", "1");
      xml_close (xml);
    }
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
  xml_open (xml, "profile");
  xml_attribute (xml, "name", "hwsimctr");
  xml_attribute (xml, "hwcname", word);
  xml_attribute (xml, "int_name", word);
  xml_attribute (xml, "metric", printable);
  xml_attribute (xml, "cpuver", "0");
  xml_attribute (xml, "reg_num", "0");
  xml_attribute (xml, "interval", "1");
  xml_attribute (xml, "timecvt", "0");
  xml_number (xml, "memop", "%d", PRECISE_EVENTS);
  xml_number (xml, "tag", "%" PRIu32, counter_tag (metric));
  xml_close (xml);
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
  xml_open (xml, "profdata");
  xml_attribute (xml, "fname", data_file_name (kind));
  xml_close (xml);
  xml_open (xml, "profpckt");
  xml_number (xml, "kind", "%d", kind);
  unsigned offset = PACKET_HEADER_SIZE;
  for (const struct packet_field *field = packet_fields (kind); field->size;
       offset += field++->size)
    for (size_t i = 0; i < ARRAY_SIZE (field->names) && field->names[i]; i++)
      {
        xml_open (xml, "field");
        xml_attribute (xml, "name", field->names[i]);
        xml_number (xml, "offset", "%u", offset);
        xml_attribute (xml, "type", field->size == 4 ? "UINT32" : "UINT64");
        xml_close (xml);
      }
  xml_close (xml);
}

static void
write_metrics (struct xml *xml, const struct profile *profile)
{
  xml_open (xml, "profile");
  xml_attribute (xml, "name", "profile");
  xml_attribute (xml, "ptimer", "1"); /* A tick is a microsecond.  */
  xml_attribute (xml, "numstates", "1");
  write_packet_layout (xml, PACKET_CLOCK);
  xml_close (xml);

  write_counters (xml, profile);
  xml_open (xml, "profile");
  xml_attribute (xml, "name", "counters");
  write_packet_layout (xml, PACKET_COUNTER);
  xml_close (xml);
}

static void
open_event (struct xml *xml, const char *kind, uint64_t nanoseconds)
{
  xml_open (xml, "event");
  xml_attribute (xml, "kind", kind);
  xml_number (xml, "tstamp", "%" PRIu64 ".%09" PRIu64,
              nanoseconds / NANOSECONDS_PER_SECOND,
              nanoseconds % NANOSECONDS_PER_SECOND);
}

/* These name the records of the overview file.  */
static void
write_overview_point (struct xml *xml, int id, const char *label,
                      uint64_t nanoseconds)
{
  open_event (xml, "sample", nanoseconds);
  xml_number (xml, "id", "%d", id);
  xml_attribute (xml, "label", label);
  xml_close (xml);
}

static void
write_events (struct xml *xml, const struct profile *profile)
{
  uint64_t duration = time_stamp (profile_duration (profile)) - START_TIME;
  open_event (xml, "run", START_TIME);
  xml_number (xml, "time", "%" PRId64, profile->date);
  xml_attribute (xml, "tm_zone", "0");
  xml_close (xml);
  VECTOR_FOR_EACH (note, &profile->notes)
    {
      AUTO_FREE char *sentence = note_sentence (note);
      AUTO_FREE char *printable = text_printable (sentence);
      open_event (xml, "comment", 0);
      xml_attribute (xml, "text", printable);
      xml_close (xml);
    }
  write_overview_point (xml, 0, "start", 0);
  write_overview_point (xml, 1, "end", duration);
  open_event (xml, "exit", duration);
  xml_close (xml);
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
  VECTOR_FOR_EACH (mapping, &space->mappings)
    {
      xml_open (xml, "event");
      xml_attribute (xml, "kind", "map");
      xml_attribute (xml, "object", "segment");
      xml_attribute (xml, "tstamp", "0.0");
      xml_number (xml, "vaddr", "0x%" PRIx64, mapping->first_pc);
      xml_number (xml, "size", "%" PRIu64, mapping->object->size);
      xml_number (xml, "foffset", "0x%" PRIx64, mapping->object->first_offset);
      xml_attribute (xml, "modes", "0x005");       /* Read and execute.  */
      xml_attribute (xml, "chksum", "0xFFFFFFFF"); /* None.  */
      xml_attribute (xml, "name", mapping->object->name);
      xml_close (xml);
    }
  return xml_end (xml);
}
