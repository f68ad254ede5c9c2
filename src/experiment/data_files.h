/* An experiment's data files, the XML files that describe them, and its
 * archive.  Two data files have a packet for each sample, and the third has
 * each stack as one PC and a link to its tail.  */

#ifndef GP_GMON_EXPERIMENT_DATA_FILES_H
#define GP_GMON_EXPERIMENT_DATA_FILES_H

#include "experiment/address_space.h"

/* Each kind has a file of its own.  */
enum packet_kind
{
  PACKET_COUNTER = 3,
  PACKET_CLOCK = 8,
  PACKET_FRAME = 11
};

static inline const char *
data_file_name (enum packet_kind kind)
{
  return kind == PACKET_CLOCK     ? "profile"
         : kind == PACKET_COUNTER ? "hwcounters"
                                  : "data.frameinfo";
}

enum
{
  START_TIME = 1, /* In nanoseconds; 0 would mean "none".  */
  NANOSECONDS_PER_SECOND = 1000000000
};

static inline uint64_t
time_stamp (uint64_t microseconds)
{
  return START_TIME + 1000 * microseconds;
}

/* The viewer's number for a metric other than time.  */
static inline uint32_t
counter_tag (uint32_t metric)
{
  return metric - METRIC_CALLS;
}

/* Write the packets of one KIND to FD, and close that.  FD is -1 if the file
   could not be opened.  */
struct error *data_file_write (const struct address_space *space,
                               enum packet_kind kind, int fd);

/* log.xml has the target, the notes, the metrics and their packets.  */
void log_xml_write (const struct address_space *space, struct bytebuf *out);

/* map.xml says which PCs belong to which object.  */
void map_xml_write (const struct address_space *space, struct bytebuf *out);

/* Put a file in the archive of the experiment open as DIR.  For SHARED, see
   experiment_write.  */
struct error *archive_add_object (int dir, const struct mapping *mapping,
                                  int shared);
struct error *archive_add_source (int dir, const struct source_file *source,
                                  int shared);

#endif
