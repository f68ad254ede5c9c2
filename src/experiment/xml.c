#include "experiment/xml.h"

#include <libxml/parser.h>
#include <libxml/threads.h>
#include <libxml/xmlwriter.h>
#include <pthread.h>
#include <stdarg.h>

#define EXPERIMENT_VERSION "12.4"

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
      {
        char code[sizeof "%ff%"];
        snprintf (code, sizeof code, "%%%02x%%", (unsigned char)*text);
        bytebuf_text (&out, code);
      }
  bytebuf_string (&out, "");
  return out.data;
}

struct xml *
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

struct error *
xml_end (struct xml *xml)
{
  check (xml, xmlTextWriterEndDocument (xml->writer));
  xmlFreeTextWriter (xml->writer);
  struct error *err
      = xml->failed ? error_new ("out of memory while writing XML") : NULL;
  free (xml);
  return err;
}

void
xml_open (struct xml *xml, const char *element)
{
  check (xml,
         xmlTextWriterStartElement (xml->writer, (const xmlChar *)element));
}

void
xml_attribute (struct xml *xml, const char *name, const char *format, ...)
{
  va_list args;
  va_start (args, format);
  AUTO_FREE char *value = xvasprintf (format, args);
  va_end (args);
  AUTO_FREE xmlChar *escaped = escape (value);
  check (xml, xmlTextWriterWriteAttribute (xml->writer, (const xmlChar *)name,
                                           escaped));
}

void
xml_text (struct xml *xml, const char *text)
{
  AUTO_FREE xmlChar *escaped = escape (text);
  check (xml, xmlTextWriterWriteString (xml->writer, escaped));
}

void
xml_close (struct xml *xml)
{
  check (xml, xmlTextWriterEndElement (xml->writer));
}
