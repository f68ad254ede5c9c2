/* Does a recording belong to a program, and where was the program loaded?  No
   profile names its program, so this goes by where the profiled range ends
   and where the callees and samples fall.  */

#ifndef GP_GMON_CONVERT_MATCH_H
#define GP_GMON_CONVERT_MATCH_H

#include "convert/callees.h"

/* Run-time addresses minus link-time addresses.  */
struct bias
{
  bool is_given;
  uint64_t value;
};

enum verdict
{
  FIT_WRONG_END,
  FIT_WRONG_CALLEES,
  FIT_WRONG_SAMPLES,
  FIT_POSSIBLE, /* Nothing speaks against it.  */
  FIT_LIKELY,   /* The range or the callees speak for it.  */
  FIT_CERTAIN   /* All that the recording has speaks for it.  */
};

struct fit
{
  enum verdict verdict;
  uint64_t bias;
  struct callee_verdict callees;
};

/* A recording, made ready to be tried on any number of images.  */
struct matcher
{
  const struct recording *recording;
  struct bias bias;
  uint64_t low, high; /* Of all histograms; equal if there is none.  */
  callee_list callees;
};

void matcher_init (struct matcher *matcher, const struct recording *recording,
                   struct bias bias);
void matcher_deinit (struct matcher *matcher);

struct fit matcher_fit (const struct matcher *matcher,
                        const struct image *image);

/* A test in constant time that every FIT_CERTAIN image passes.  */
bool matcher_may_be_certain (const struct matcher *matcher,
                             const struct image *image);

static inline bool
fit_holds (const struct fit *fit)
{
  return fit->verdict >= FIT_POSSIBLE;
}

/* Return the evidence against a fit that does not hold.  The caller frees it.
 */
char *matcher_explain (const struct matcher *matcher,
                       const struct image *image, const struct fit *fit);

/* All of the above for one image: return NULL, or the evidence against it.  */
char *match_objection (const struct recording *recording,
                       const struct image *image, struct bias given,
                       uint64_t *bias);

#endif
