#include "experiment/map_xml.h"

#include <inttypes.h>

#include "experiment/xml.h"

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
      xml_attribute (xml, "vaddr", "0x%" PRIx64, mapping->first_pc);
      xml_attribute (xml, "size", "%" PRIu64, mapping->object->size);
      xml_attribute (xml, "foffset", "0x%" PRIx64,
                     mapping->object->first_offset);
      xml_attribute (xml, "modes", "0x005");       /* Read and execute.  */
      xml_attribute (xml, "chksum", "0xFFFFFFFF"); /* None.  */
      xml_attribute (xml, "name", "%s", mapping->object->name);
      xml_close (xml);
    }
  return xml_end (xml);
}
