/* SPDX-License-Identifier: GPL-3.0-or-later */
/* An experiment's data files, and the XML files that describe them.  Two have
   a packet for each sample, and the third has each stack as one PC and a link
   to its tail.  */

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
  PACKET_HEADER_SIZE = 4,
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

enum packet_value
{
  VALUE_THREAD,
  VALUE_TIME,
  VALUE_LEAF,
  VALUE_STACK,
  VALUE_CPU,
  VALUE_AMOUNT,
  VALUE_CLASS,
  VALUE_COUNT
};

/* A value may have two names.  One table serves the bytes and log.xml.  */
struct packet_field
{
  enum packet_value value;
  unsigned size;
  const char *names[2];
};

/* The fields of a clock or counter packet.  The last has size 0.  */
const struct packet_field *packet_fields (enum packet_kind kind);

/* Write the packets of one KIND to FD, and close that.  FD is -1 if the file
   could not be opened.  */
struct error *data_file_write (const struct address_space *space,
                               enum packet_kind kind, int fd);

/* log.xml has the target, the notes, the metrics and their packets.  */
struct error *log_xml_write (const struct address_space *space,
                             struct bytebuf *out);

/* map.xml says which PCs belong to which object.  */
struct error *map_xml_write (const struct address_space *space,
                             struct bytebuf *out);

#endif
