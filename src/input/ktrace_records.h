/* The container of OpenBSD's ktrace, and the gmon records in it.  */

#ifndef GP_GMON_INPUT_KTRACE_RECORDS_H
#define GP_GMON_INPUT_KTRACE_RECORDS_H

#include "input/reader.h"

enum
{
  KTRACE_NAME_SIZE = 24
};

/* The pointers lead into the file, and neither string need end with NUL.  */
struct ktrace_record
{
  uint64_t pid;
  uint64_t date;
  const char *program; /* KTRACE_NAME_SIZE bytes.  */
  struct cursor text;  /* What follows the label.  */
};

struct ktrace
{
  VECTOR (struct ktrace_record) records; /* By process, then in order.  */
  bool big_endian;
  struct error *fault; /* Why the rest of the file was not read, or NULL.  */
};

void ktrace_deinit (struct ktrace *trace);

bool ktrace_has_signature (struct cursor file);
bool ktrace_has_gmon_label (struct cursor file);

/* Fill the zeroed TRACE with as much of FILE as can be read.  */
struct error *ktrace_collect (struct cursor file, struct reading *reading,
                              struct ktrace *trace);

#endif
