/* Stand-in ELF files: code that gprofng could not name or find lines for,
   described again in a form that every version of it reads.  */

#ifndef GP_GMON_EXPERIMENT_STANDIN_H
#define GP_GMON_EXPERIMENT_STANDIN_H

#include "base/bytebuf.h"
#include "model/image.h"

/* A set of enum function_kind, which may also hold the code between
   functions.  */
#define KIND_SET(kind) (1U << (kind))
#define UNNAMED_CODE (1U << 31)
#define ALL_KINDS (~0U)

static inline unsigned
span_kind (const struct span *span)
{
  return span->function ? KIND_SET (span->function->kind) : UNNAMED_CODE;
}

/* The link-time addresses [START, END) are at FILE_OFFSET in an object.  */
typedef VECTOR (struct section) placement_list;

/* Write an object with IMAGE's functions of the given KINDS at their own
   addresses, with their code and with whatever lines IMAGE has loaded (none
   for stubs).  Code between functions is named by its address.
   PLACES, which is empty, says where the code went, in order of address.
   Nothing depends on a profile, so equal builds give equal files.  */
struct error *standin_build (const struct image *image, unsigned kinds,
                             struct bytebuf *out, placement_list *places);

#endif
