/* The files "profile" and "hwcounters": a packet for each sample.  */

#ifndef GP_GMON_EXPERIMENT_PACKETS_H
#define GP_GMON_EXPERIMENT_PACKETS_H

#include "experiment/objects.h"
#include "experiment/xml.h"

enum packet_kind
{
  PACKET_COUNTER = 3,
  PACKET_CLOCK = 8
};

#define CLOCK_FILE "profile"
#define COUNTER_FILE "hwcounters"

/* The viewer's number for a metric other than time.  */
static inline uint32_t
counter_tag (uint32_t metric)
{
  return metric - METRIC_CALLS;
}

void packets_write (struct address_space *space, struct bytebuf *clock,
                    struct bytebuf *counters);

/* Write the file name and layout of a KIND of packet, for log.xml.  */
void packets_describe (struct xml *xml, enum packet_kind kind);

#endif
