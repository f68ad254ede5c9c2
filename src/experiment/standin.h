/* Stand-in ELF files: code that gprofng could not name or find lines for,
   described again in a form that every version of it reads.  */

#ifndef GP_GMON_EXPERIMENT_STANDIN_H
#define GP_GMON_EXPERIMENT_STANDIN_H

#include "base/bytebuf.h"
#include "model/image.h"

/* A set of enum function_kind.  */
#define KIND_SET(kind) (1U << (kind))
#define ALL_KINDS (~0U)

/* The link-time addresses [START, END) are at FILE_OFFSET in an object.  */
typedef VECTOR (struct section) placement_list;

/* Write an object with IMAGE's functions of the given KINDS at their own
   addresses, with their code and with whatever lines IMAGE has loaded (none
   for stubs).  With ALL_KINDS the code between functions is there too.
   PLACES, which is empty, says where the code went, in order of address.
   Nothing depends on a profile, so equal builds give equal files.  */
struct error *standin_build (const struct image *image, unsigned kinds,
                             struct bytebuf *out, placement_list *places);

#endif
