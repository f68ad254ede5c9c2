/* XML in the subset that gprofng's own parser decodes.  Any bytes may be
   given as text; the viewer gets them back unchanged.  */

#ifndef GP_GMON_EXPERIMENT_XML_H
#define GP_GMON_EXPERIMENT_XML_H

#include "base/bytebuf.h"
#include "base/error.h"

struct xml;

/* Start a document in OUT, inside its <experiment> element.  */
struct xml *xml_begin (struct bytebuf *out);

/* Close what is open and free XML.  */
struct error *xml_end (struct xml *xml);

void xml_open (struct xml *xml, const char *element);
void xml_attribute (struct xml *xml, const char *name, const char *format, ...)
    PRINTF_LIKE (3);
void xml_text (struct xml *xml, const char *text);
void xml_close (struct xml *xml);

#endif
