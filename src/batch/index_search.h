/* Which of a batch's programs are tried for one profile.  */

#ifndef GP_GMON_BATCH_INDEX_SEARCH_H
#define GP_GMON_BATCH_INDEX_SEARCH_H

#include "batch/origin.h"
#include "batch/program_index.h"
#include "match/search.h"

/* Try those programs of INDEX that can fit.  If RECORDED is not NULL, the
   build that it records beats all others.  */
void index_search (struct program_search *search, struct program_index *index,
                   const struct origin *recorded);

/* Whether only a nearer program can be better than TRIAL's.  */
bool trial_is_conclusive (const struct program_search *search,
                          const struct trial *trial,
                          const struct origin *recorded);

#endif
