/* The files of the modules that a trace names.  A name comes from inside the
   profile, so it leads only to regular files that are ELF or PE programs.  */

#ifndef GP_GMON_CONVERT_MODULES_H
#define GP_GMON_CONVERT_MODULES_H

#include "convert/context.h"
#include "convert/places.h"

struct module_search
{
  struct context *context;
  const char *profile;
  struct image *program;     /* The main module, if the user has named it.  */
  const text_list *programs; /* To choose from by name; if NULL, the files
                                beside the profile.  */
  text_list *warnings;
};

/* Append a place to PLACES for each of TRACE's modules.  Fail if the user's
   program does not fit, or if no module is found.  */
struct error *modules_find (const struct module_search *search,
                            const struct trace *trace, place_list *places);

#endif
