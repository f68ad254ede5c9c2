#include "match/trials.h"

#include "match/image_cache.h"

enum
{
  /* Files that were copied together get dates this close, in any order.  */
  TELLING_SECONDS = 300
};

void
trial_list_deinit (trial_list *trials)
{
  VECTOR_FOR_EACH (trial, trials)
    {
      fit_deinit (&trial->fit);
      if (trial->image)
        image_cache_release (trial->image);
    }
  free (trials->items);
}

static int64_t
date_of (const struct trial *trial)
{
  return trial->image->status.st_mtime;
}

/* A profile comes from the last build before it.  */
static bool
date_favours (const struct trial *a, const struct trial *b, int64_t date,
              int64_t margin)
{
  return date_of (a) <= date
         && (date_of (b) > date + margin
             || date_of (b) < date_of (a) - margin);
}

static bool
is_better (const struct trial *a, const struct trial *b, int64_t date)
{
  if (a->merit != b->merit)
    return a->merit > b->merit;
  int order = nearness_compare (a->nearness, b->nearness);
  if (order)
    return order < 0;
  return date_favours (a, b, date, 0)
         || (!date_favours (b, a, date, 0)
             && strcmp (a->image->path, b->image->path) < 0);
}

/* It is no guess if each build of a program is kept with its own profiles. */
static bool
is_own_build (const struct trial *chosen, const struct trial *rival)
{
  return chosen->nearness.distance == 0 && rival->nearness.distance != 0
         && strcmp (lbasename (chosen->image->path),
                    lbasename (rival->image->path))
                == 0;
}

static void
weigh_rival (struct selection *selection, const struct trial *rival,
             int64_t date)
{
  const struct trial *chosen = selection->chosen;
  bool is_nearer = nearness_compare (chosen->nearness, rival->nearness) < 0;
  if (is_nearer && chosen->nearness.distance < rival->nearness.distance
      && chosen->fit.verdict != FIT_NO_EVIDENCE)
    return;
  selection->rival = rival;
  selection->tie_break = is_nearer ? "folder names" : "dates";
  selection->is_ambiguous
      = chosen->fit.verdict == FIT_NO_EVIDENCE
            ? !is_own_build (chosen, rival)
            : !is_nearer
                  && !date_favours (chosen, rival, date, TELLING_SECONDS);
}

static bool
has_lines (const struct trial *trial)
{
  return trial->image->line_source != LINES_NONE;
}

struct selection
trials_select (trial_list *trials, int64_t date)
{
  struct selection selection = { .chosen = trials->items };
  VECTOR_FOR_EACH (trial, trials)
    if (is_better (trial, selection.chosen, date))
      selection.chosen = trial;

  const struct trial best = *selection.chosen;
  VECTOR_FOR_EACH (trial, trials)
    if (trial->merit == best.merit && trial->code != best.code
        && trial->image != best.image && !selection.is_ambiguous)
      weigh_rival (&selection, trial, date);

  /* Of the builds with the same code, one with lines tells the most.  */
  VECTOR_FOR_EACH (trial, trials)
    if (trial->merit == best.merit && trial->code == best.code
        && has_lines (trial)
        && (!has_lines (selection.chosen)
            || is_better (trial, selection.chosen, date)))
      selection.chosen = trial;
  return selection;
}
