/* An experiment in a batch's tree.  It is never changed or deleted, except
   that its page may be added.  If a new one takes its place, it stays as
   NAME.~1~.er, or with the next free number.  */

#ifndef GP_GMON_BATCH_STORED_H
#define GP_GMON_BATCH_STORED_H

#include <dirent.h>

#include "batch/origin.h"
#include "report/table.h"

struct stored
{
  char *path;
  DIR *folder; /* NULL if the place is free.  It follows a renaming.  */
  struct origin origin;
  bool is_damaged, has_page;
};

/* How a place relates to the experiment that is wanted there.  */
enum stored_state
{
  STORED_NO_SUCH_RUN,
  STORED_DAMAGED,
  STORED_WITHOUT_BUILD, /* Nothing could show that a program is its own.  */
  STORED_OTHER_OPTIONS,
  STORED_WITHOUT_PAGE,
  STORED_CURRENT
};

/* Fill the zeroed STORED with what is at PATH.  Fail if that is anything but
   an experiment that a batch made from SOURCE.  */
struct error *stored_open (struct stored *stored, const char *path,
                           const char *source);
void stored_deinit (struct stored *stored);

/* Give back its descriptor early.  Only its path and origin stay of use.  */
void stored_close (struct stored *stored);

enum stored_state stored_state (const struct stored *stored,
                                const struct origin *wanted, bool needs_page);

/* What a new experiment is made of.  */
struct new_experiment
{
  const struct table *table;
  const struct origin *origin;
  bool with_code, with_page;
  int shared; /* As for experiment_write.  */
};

/* Put FRESH in STORED's place.  NOTES is told where the old one went.  */
struct error *stored_succeed (const struct stored *stored,
                              const struct new_experiment *fresh,
                              text_list *notes);

struct error *stored_add_page (const struct stored *stored,
                               const struct table *table);

#endif
