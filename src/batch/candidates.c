#include "batch/candidates.h"

#include "convert/assembly.h"

/* A stripped copy fits as well as the original, but ranks below all others. */
enum
{
  RANK_USABLE = FIT_CERTAIN,
  RANK_BEST = RANK_USABLE + FIT_CERTAIN
};

struct search
{
  struct candidates *candidates;
  struct matcher matcher;
  bool certain_only; /* Skip what cannot be FIT_CERTAIN, at no cost.  */

  struct candidate *best, *rival; /* Another build that is as good.  */
  unsigned rank;
  size_t distance;
  uint64_t bias;

  struct candidate *nearest; /* Whether or not it fits.  */
  size_t nearest_distance;
};

static size_t
depth_of (const char *path)
{
  size_t depth = 0;
  for (; *path; path++)
    depth += *path == '/';
  return depth;
}

void
candidates_init (struct candidates *candidates, struct context *context,
                 const text_list *programs, long open_limit)
{
  *candidates
      = (struct candidates){ context,
                             XCNEWVEC (struct candidate, programs->count),
                             programs->count, open_limit };
  for (size_t i = 0; i < programs->count; i++)
    {
      candidates->all[i].path = programs->items[i];
      candidates->all[i].depth = depth_of (programs->items[i]);
    }
}

void
candidates_deinit (struct candidates *candidates)
{
  free (candidates->all);
}

void
choice_deinit (struct choice *choice)
{
  if (choice->lender)
    image_cache_release (choice->lender, choice->image);
}

/* Load CANDIDATE if need be, and keep its file open while CHOICE lives.  */
static struct error *
borrow (struct candidates *candidates, struct candidate *candidate,
        struct choice *choice)
{
  struct image_cache *cache = &candidates->context->images;
  if (candidate->stays_open)
    {
      choice->image = candidate->image;
      return NULL;
    }
  struct error *err
      = image_cache_get (cache, candidate->path, NULL, &choice->image);
  if (err)
    return err;
  candidate->image = choice->image;
  if (candidates->open_room-- > 0)
    candidate->stays_open = true;
  else
    choice->lender = cache;
  return NULL;
}

/* Return CANDIDATE's tables, or NULL if it cannot be read.  */
static const struct image *
peek (struct candidates *candidates, struct candidate *candidate)
{
  CLEANUP (choice_deinit) struct choice choice = { 0 };
  if (!candidate->image)
    error_free (borrow (candidates, candidate, &choice));
  return candidate->image;
}

static void
rank_candidate (struct search *search, struct candidate *candidate,
                size_t distance)
{
  CLEANUP (choice_deinit) struct choice choice = { 0 };
  error_free (borrow (search->candidates, candidate, &choice));
  if (!choice.image)
    return;
  struct fit fit = matcher_fit (&search->matcher, choice.image);
  unsigned rank = fit.verdict;
  if (assembly_can_name (choice.image, search->matcher.recording))
    rank += RANK_USABLE;
  if (!fit_holds (&fit) || rank < search->rank
      || (rank == search->rank && distance > search->distance))
    return;
  if (rank > search->rank || distance < search->distance)
    {
      search->best = candidate;
      search->rival = NULL;
      search->rank = rank;
      search->distance = distance;
      search->bias = fit.bias;
    }
  else if (choice.image->identity != search->best->image->identity)
    search->rival = candidate;
}

static void
try_candidate (struct search *search, struct candidate *candidate,
               size_t distance)
{
  if ((search->rank == RANK_BEST && distance > search->distance)
      || *search->candidates->context->cancel)
    return;
  const struct image *image = peek (search->candidates, candidate);
  if (image && !image->has_code)
    return;
  if (!search->nearest || distance < search->nearest_distance)
    {
      search->nearest = candidate;
      search->nearest_distance = distance;
    }
  if (image
      && (!search->certain_only
          || matcher_may_be_certain (&search->matcher, image)))
    rank_candidate (search, candidate, distance);
}

/* The number of candidates whose first LENGTH bytes compare with PATH's as
   less than BOUND.  */
static size_t
count_below (const struct candidates *candidates, const char *path,
             size_t length, int bound)
{
  size_t low = 0, high = candidates->count;
  while (low < high)
    {
      size_t middle = low + (high - low) / 2;
      if (strncmp (candidates->all[middle].path, path, length) < bound)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

/* Go up from the profile's folder.  What is under a folder is one run of the
   sorted candidates, so each step only widens the run.  */
static void
search_outwards (struct search *search, const char *path)
{
  struct candidate *all = search->candidates->all;
  size_t depth = depth_of (path), seen_start = 0, seen_end = 0,
         length = strlen (path);
  for (size_t up = 0;
       up < depth && (search->rank < RANK_BEST || search->distance >= up);
       up++)
    {
      length = (size_t)((const char *)memrchr (path, '/', length) - path);
      size_t start = count_below (search->candidates, path, length + 1, 0);
      size_t end = count_below (search->candidates, path, length + 1, 1);
      for (size_t i = start; i < end; i++)
        if (i < seen_start || i >= seen_end)
          try_candidate (search, &all[i], up + all[i].depth - (depth - up));
      seen_start = start;
      seen_end = end;
    }
}

static struct error *
explain_no_fit (struct search *search)
{
  CLEANUP (choice_deinit) struct choice nearest = { 0 };
  if (!search->nearest)
    return error_new ("no executable was found; name the folder that has it "
                      "with --exe-path");
  struct error *err = borrow (search->candidates, search->nearest, &nearest);
  if (err)
    return error_wrap (err,
                       "no executable fits, and the nearest cannot be read");
  const struct image *image = nearest.image;
  struct fit fit = matcher_fit (&search->matcher, image);
  AUTO_FREE char *evidence = matcher_explain (&search->matcher, image, &fit);
  return error_new (
      "no executable fits. For the nearest, %s, %s. Was it rebuilt? Name "
      "the folder that has the right one with --exe-path",
      image->path, evidence);
}

static struct error *
choose (struct search *search, const char *path)
{
  search->certain_only = true;
  search_outwards (search, path);
  if (search->rank < RANK_BEST)
    {
      search->certain_only = false;
      search_outwards (search, path);
    }
  if (!search->best)
    return explain_no_fit (search);
  if (search->rival)
    return error_new (
        "ambiguous: the different builds %s and %s fit equally and are "
        "equally near. Convert it on its own, or move the right one nearer",
        search->best->path, search->rival->path);
  return assembly_check_symbols (search->best->image,
                                 search->matcher.recording);
}

struct error *
candidates_choose (struct candidates *candidates, const char *path,
                   const struct recording *recording, struct choice *choice)
{
  struct search search = { .candidates = candidates };
  matcher_init (&search.matcher, recording,
                candidates->context->settings.bias);
  struct error *err = choose (&search, path);
  matcher_deinit (&search.matcher);
  if (!err)
    err = borrow (candidates, search.best, choice);
  choice->bias = search.bias;
  return error_wrap (err, "%s", path);
}
