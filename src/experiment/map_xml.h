/* The file map.xml: which PCs belong to which object.  */

#ifndef GP_GMON_EXPERIMENT_MAP_XML_H
#define GP_GMON_EXPERIMENT_MAP_XML_H

#include "experiment/objects.h"

#define MAP_FILE "map.xml"

struct error *map_xml_write (const struct address_space *space,
                             struct bytebuf *out);

#endif
