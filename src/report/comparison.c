/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "report/comparison.h"

#include "base/sort.h"

/* The kernel gives CPU time in microseconds.  */
static const double CPU_RESOLUTION = 1e-6;

/* The rounding in a report makes its rate seem to differ a little.  */
static const double RATE_TOLERANCE = 0.05;

enum
{
  /* One in this many functions is almost none.  */
  FEW_SHARED = 5
};

void
comparison_deinit (struct comparison *comparison)
{
  for (enum side which = BEFORE; which < SIDES; which++)
    free (comparison->sides[which].tables.items);
  free (comparison->functions.items);
  map_deinit (&comparison->keys);
  text_list_deinit (&comparison->warnings);
}

void
comparison_add (struct comparison *comparison, enum side which,
                const char *name, const struct saved_table *table)
{
  struct comparison_side *side = &comparison->sides[which];
  side->name = name;
  side->latest = table;
  VECTOR_PUSH (&side->tables, table);
}

/* SPREAD has the mean of each of SIDE's tables.  A lone table has its own runs
   and their deviation, which VALUE holds already.  */
static void
set_mean (struct measurement *value, const struct moments *spread,
          const struct comparison_side *side)
{
  uint32_t tables = (uint32_t)side->tables.count;
  value->mean = spread->sum / tables;
  value->runs = tables > 1 ? tables : side->latest->runs;
  if (tables > 1)
    value->deviation = moments_deviation (spread, tables);
}

static void
add_up_totals (struct comparison_side *side)
{
  struct moments sampled = { 0 }, cpu = { 0 };
  for (uint32_t i = 0; i < side->tables.count; i++)
    {
      const struct saved_table *table = side->tables.items[i];
      moments_add (&sampled, i, table->total / table->runs);
      moments_add (&cpu, i, table->cpu_seconds / table->runs);
      side->samples += table->samples;
      side->calls += (table->calls > 0 ? table->calls : NAN) / table->runs
                     / (double)side->tables.count;
      side->sampled.sample_value
          = fmax (side->sampled.sample_value, table->sample_value);
    }
  side->sampled.deviation = side->latest->deviation;
  side->cpu.deviation = side->latest->cpu_deviation;
  side->cpu.sample_value = CPU_RESOLUTION;
  set_mean (&side->sampled, &sampled, side);
  set_mean (&side->cpu, &cpu, side);
}

/* What has a key, or a short name, on each side.  */
struct identity
{
  const struct saved_function *first[SIDES];
  uint32_t leader; /* The number of the key whose entry it joins.  */
};

typedef VECTOR (struct identity) identity_list;

static bool
is_paired (const struct identity *identity)
{
  return identity->first[BEFORE] && identity->first[AFTER];
}

/* Note that WHICH side has PART under TEXT, and return the number of TEXT.  */
static uint32_t
identify (struct map *map, identity_list *list, const char *text,
          uint32_t leader, enum side which, const struct saved_function *part)
{
  uint32_t number = map_insert_text (map, text)->number;
  VECTOR_RESERVE (list, 1);
  if (number == list->count)
    list->items[list->count++] = (struct identity){ .leader = leader };
  if (!list->items[number].first[which])
    list->items[number].first[which] = part;
  return number;
}

/* A key changes with a parameter's type, and when a static function gets a
   namesake.  A report has neither the symbols nor the files.  */
static void
pair_by_short_name (identity_list *keys, struct name_cache *names)
{
  CLEANUP (map_deinit) struct map map = { 0 };
  AUTO_VECTOR identity_list groups = { 0 };
  AUTO_FREE uint32_t *group_of = XCNEWVEC (uint32_t, keys->count);
  VECTOR_RESERVE (&groups, keys->count);
  for (uint32_t i = 0; i < keys->count; i++)
    if (!is_paired (&keys->items[i]))
      {
        enum side which = keys->items[i].first[BEFORE] ? BEFORE : AFTER;
        const struct saved_function *part = keys->items[i].first[which];
        const char *name = name_cache_key (
            names, name_cache_name (names, part->name, NAMES_SHORT), NULL);
        group_of[i] = identify (&map, &groups, name, i, which, part);
      }
  for (uint32_t i = 0; i < keys->count; i++)
    if (!is_paired (&keys->items[i]) && is_paired (&groups.items[group_of[i]]))
      keys->items[i] = groups.items[group_of[i]];
}

/* Give the comparison an empty entry for each pair or lone function.  */
static void
pair_functions (struct comparison *comparison, struct name_cache *names)
{
  AUTO_VECTOR identity_list keys = { 0 };
  for (enum side which = BEFORE; which < SIDES; which++)
    VECTOR_FOR_EACH (table, &comparison->sides[which].tables)
      VECTOR_FOR_EACH (part, &(*table)->functions)
        identify (&comparison->keys, &keys, part->key, (uint32_t)keys.count,
                  which, part);
  pair_by_short_name (&keys, names);

  struct map_entry **entries = comparison->keys.entries.items;
  VECTOR_RESERVE (&comparison->functions, keys.count);
  for (size_t i = 0; i < keys.count; i++)
    {
      const struct saved_function *const *first = keys.items[i].first;
      const struct saved_function *named = first[first[AFTER] != NULL];
      size_t number = comparison->functions.count;
      bool is_leader = keys.items[i].leader == i;
      if (is_leader)
        VECTOR_PUSH (&comparison->functions,
                     (struct compared_function){
                         named->key, named->name, named->file,
                         .self.shares_spread = comparison->is_one_machine,
                         .calls = { NAN, NAN }, .number = number,
                         .first = { first[BEFORE], first[AFTER] } });
      entries[i]->value = is_leader ? VECTOR_LAST (&comparison->functions)
                                    : entries[keys.items[i].leader]->value;
    }
}

static struct measurement *
self_on (struct compared_function *function, enum side which)
{
  return which == BEFORE ? &function->self.before : &function->self.after;
}

/* The parts of an entry may well vary together.  Some, such as a cold part,
   have no calls of their own.  */
static void
add_up_functions (struct comparison *comparison, enum side which)
{
  const struct comparison_side *side = &comparison->sides[which];
  for (uint32_t i = 0; i < side->tables.count; i++)
    VECTOR_FOR_EACH (part, &side->tables.items[i]->functions)
      {
        struct compared_function *sum
            = map_find_text (&comparison->keys, part->key)->value;
        double runs = side->tables.items[i]->runs;
        moments_add (&sum->spread[which], i, part->self / runs);
        self_on (sum, which)->deviation += part->deviation;
        if (!isnan (part->calls))
          sum->calls[which]
              = fmax (sum->calls[which], 0)
                + part->calls / runs / (double)side->tables.count;
      }
  VECTOR_FOR_EACH (function, &comparison->functions)
    {
      self_on (function, which)->sample_value = side->sampled.sample_value;
      set_mean (self_on (function, which), &function->spread[which], side);
      const struct saved_function *other = function->first[!which];
      if (!function->first[which] && !isnan (other->calls + side->calls))
        function->calls[which] = 0;
    }
}

double
comparison_step (const struct comparison *comparison)
{
  const struct change *sampled = &comparison->sampled;
  return fmin (sampled->before.sample_value / sampled->before.runs,
               sampled->after.sample_value / sampled->after.runs);
}

bool
compared_is_absent (const struct compared_function *function, enum side which)
{
  return !function->first[which] && function->calls[which] == 0;
}

double
compared_calls_growth (const struct compared_function *function)
{
  double growth = function->calls[AFTER] - function->calls[BEFORE];
  return isnan (growth) ? 0 : growth;
}

/* The total is a test of its own, so that the gate does not depend on the
   number of functions.  */
static void
judge_values (struct comparison *comparison)
{
  size_t comparisons = max_u64 (comparison->comparison_count, 1), tests = 0;
  VECTOR_FOR_EACH (function, &comparison->functions)
    tests += change_is_testable (&function->self);
  double critical_value = noise_critical_value (tests * comparisons);
  change_judge_total (&comparison->sampled, comparisons);
  change_judge_total (&comparison->total, comparisons);
  VECTOR_FOR_EACH (function, &comparison->functions)
    {
      change_judge_part (&function->self, &comparison->sampled,
                         critical_value);
      comparison->significant_count += function->self.is_significant;
    }
}

static int
larger_first (double a, double b)
{
  return (fabs (a) < fabs (b)) - (fabs (a) > fabs (b));
}

static int
compare_functions (const void *first, const void *second)
{
  const struct compared_function *a = first, *b = second;
  int order = b->self.is_significant - a->self.is_significant;
  if (!order && a->self.is_significant)
    order = larger_first (a->self.difference, b->self.difference);
  if (!order)
    order
        = larger_first (compared_calls_growth (a), compared_calls_growth (b));
  return order ? order : strcmp (a->key, b->key);
}

static void
sort_functions (struct comparison *comparison)
{
  struct compared_function *items = comparison->functions.items;
  AUTO_FREE size_t *places = XNEWVEC (size_t, comparison->functions.count);
  VECTOR_QSORT (&comparison->functions, compare_functions);
  VECTOR_FOR_EACH (function, &comparison->functions)
    places[function->number] = (size_t)(function - items);
  VECTOR_FOR_EACH (entry, &comparison->keys.entries)
    (*entry)->value
        = items + places[(struct compared_function *)(*entry)->value - items];
}

/* Some names are in every program.  */
static bool
is_own_function (const struct compared_function *function)
{
  return strcmp (function->name, "main") != 0 && function->name[0] != '<'
         && !strstr (function->name, "@plt");
}

static bool
shares_few_functions (const struct comparison *comparison)
{
  size_t counts[SIDES] = { 0 }, shared = 0;
  VECTOR_FOR_EACH (function, &comparison->functions)
    if (is_own_function (function))
      {
        counts[BEFORE] += function->first[BEFORE] != NULL;
        counts[AFTER] += function->first[AFTER] != NULL;
        shared += function->first[BEFORE] && function->first[AFTER];
      }
  return shared * FEW_SHARED < min_u64 (counts[BEFORE], counts[AFTER]);
}

static void
warn_of_side (text_list *warnings, const struct comparison_side *side,
              const struct comparison_side *other)
{
  if (side->sampled.sample_value == 0)
    text_list_add (warnings, "%s was not sampled, so only calls are compared.",
                   side->name);
  if (isnan (side->calls) && !isnan (other->calls))
    text_list_add (warnings,
                   "%s has no call counts, so calls are not compared.",
                   side->name);
  if (isnan (side->cpu.mean) && !isnan (other->cpu.mean))
    text_list_add (warnings,
                   "%s has no CPU time, so only the time in the executable is "
                   "compared. Make both sides with --run.",
                   side->name);
  if (side->latest->has_inlined && !other->latest->has_inlined)
    text_list_add (warnings,
                   "Only %s shows inlined functions, so time may seem to move "
                   "between functions. Give --inline to both conversions, or "
                   "to neither.",
                   side->name);
}

/* NAN if SIDE has no samples.  */
static double
rate_of (const struct comparison_side *side)
{
  return (double)side->latest->samples / side->latest->total;
}

static void
add_warnings (struct comparison *comparison)
{
  const struct comparison_side *before = &comparison->sides[BEFORE],
                               *after = &comparison->sides[AFTER];
  text_list *warnings = &comparison->warnings;
  warn_of_side (warnings, before, after);
  warn_of_side (warnings, after, before);
  if (fabs (rate_of (after) / rate_of (before) - 1) > RATE_TOLERANCE)
    text_list_add (warnings,
                   "%s was sampled at %.4g Hz and %s at %.4g Hz. If only "
                   "--rate differed, the times cannot be compared.",
                   before->name, rate_of (before), after->name,
                   rate_of (after));
  if (shares_few_functions (comparison))
    text_list_add (warnings,
                   "%s and %s share almost no function, so they may be "
                   "different programs.",
                   before->name, after->name);
}

struct error *
comparison_finish (struct comparison *comparison, struct name_cache *names)
{
  struct comparison_side *before = &comparison->sides[BEFORE],
                         *after = &comparison->sides[AFTER];
  add_up_totals (before);
  add_up_totals (after);
  comparison->has_values
      = before->sampled.sample_value > 0 && after->sampled.sample_value > 0;
  if (comparison->has_values
      && strcmp (before->latest->unit, after->latest->unit) != 0)
    return error_new ("%s counts %s and %s counts %s, which cannot be "
                      "compared",
                      before->name, before->latest->unit, after->name,
                      after->latest->unit);
  if (!comparison->has_values && isnan (after->calls - before->calls))
    return error_new ("%s and %s cannot be compared: they do not both have "
                      "samples, or both have calls",
                      before->name, after->name);
  comparison->has_cpu
      = comparison->has_values && !isnan (before->cpu.mean + after->cpu.mean);
  comparison->sampled
      = (struct change){ before->sampled, after->sampled,
                         .shares_spread = comparison->is_one_machine };
  comparison->total = comparison->sampled;
  if (comparison->has_cpu)
    {
      comparison->total.before = before->cpu;
      comparison->total.after = after->cpu;
    }
  pair_functions (comparison, names);
  add_up_functions (comparison, BEFORE);
  add_up_functions (comparison, AFTER);
  if (comparison->has_values)
    judge_values (comparison);
  sort_functions (comparison);
  add_warnings (comparison);
  return NULL;
}
