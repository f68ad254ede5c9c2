#include "report/comparison.h"

#include <limits.h>
#include <math.h>

#include "base/map.h"
#include "base/sort.h"
#include "report/table.h"

/* No profile holds a value outside these, and no margin overflows within.  */
static const double MIN_VALUE = 1e-12, MAX_VALUE = 0x1p63;

void
comparison_deinit (struct comparison *comparison)
{
  for (enum side side = BEFORE; side < SIDES; side++)
    {
      json_object_put (comparison->sides[side].table);
      free (comparison->sides[side].functions.items);
    }
  free (comparison->functions.items);
  text_list_deinit (&comparison->warnings);
}

/* Remembers the first invalid member, so that one check is enough.  */
struct reader
{
  json_object *object;
  const char *invalid;
};

static void
require (struct reader *reader, const char *key, bool is_valid)
{
  if (!is_valid && !reader->invalid)
    reader->invalid = key;
}

static json_object *
read_member (struct reader *reader, const char *key, json_type type)
{
  json_object *member = json_object_object_get (reader->object, key);
  require (reader, key, json_object_is_type (member, type));
  return member;
}

static const char *
read_text (struct reader *reader, const char *key)
{
  return json_object_get_string (read_member (reader, key, json_type_string));
}

static double
read_number (struct reader *reader, const char *key)
{
  json_object *member = json_object_object_get (reader->object, key);
  double number = json_object_get_double (member);
  bool is_valid = (json_object_is_type (member, json_type_int)
                   || json_object_is_type (member, json_type_double))
                  && (number == 0 || number >= MIN_VALUE)
                  && number <= MAX_VALUE;
  require (reader, key, is_valid);
  return is_valid ? number : 0;
}

/* A member that is null or absent gives 0.  */
static double
read_optional (struct reader *reader, const char *key)
{
  return json_object_object_get (reader->object, key)
             ? read_number (reader, key)
             : 0;
}

static double
read_calls (struct reader *reader, uint32_t runs)
{
  double calls = read_optional (reader, "calls");
  return calls > 0 ? calls / runs : NAN;
}

static void
read_totals (struct reader *reader, struct comparison_side *side)
{
  double runs = read_number (reader, "runs");
  bool is_count = runs >= 1 && runs <= UINT32_MAX && runs == floor (runs);
  require (reader, "runs", is_count);
  side->total.runs = is_count ? (uint32_t)runs : 1;
  side->total.mean = read_number (reader, "total") / side->total.runs;
  side->total.deviation = read_optional (reader, "deviation");
  side->total.sample_value = read_optional (reader, "sample_value");
  side->program = read_text (reader, "program");
  side->unit = read_text (reader, "unit");
  side->samples = (uint64_t)read_number (reader, "samples");
  side->calls = read_calls (reader, side->total.runs);
}

static void
read_function (struct reader *reader, struct comparison_side *side)
{
  struct side_function function = { 0 };
  function.key = read_text (reader, "key");
  function.name = read_text (reader, "name");
  if (json_object_object_get (reader->object, "file"))
    function.file = read_text (reader, "file");
  function.mean = read_number (reader, "self") / side->total.runs;
  function.deviation = read_optional (reader, "deviation");
  function.calls = read_calls (reader, side->total.runs);
  side->has_inlined |= json_object_get_boolean (
      json_object_object_get (reader->object, "inlined"));
  VECTOR_PUSH (&side->functions, function);
}

static struct error *
parse_table (const struct bytebuf *text, json_object **table)
{
  AUTO_FREE char *string = xmemdup (text->size ? (char *)text->data : "",
                                    text->size, text->size + 1);
  size_t start = text_mark_length (string);
  json_tokener *tokener = json_tokener_new ();
  if (!tokener)
    xmalloc_failed (0);
  json_tokener_set_flags (tokener, JSON_TOKENER_STRICT);
  *table = json_tokener_parse_ex (
      tokener, string + start, (int)min_u64 (text->size + 1 - start, INT_MAX));
  const char *problem
      = json_tokener_error_desc (json_tokener_get_error (tokener));
  json_tokener_free (tokener);

  /* json-c stops at a null byte, without an error.  */
  if ((!*table || strlen (string) < text->size)
      && strstr (string, TABLE_VERSION_KEY))
    return error_advise (error_new ("the table is damaged (%s)",
                                    *table ? "null byte" : problem),
                         "Write it again with --json", NULL);
  json_object *version = json_object_object_get (*table, TABLE_VERSION_KEY);
  if (!version)
    return error_advise (
        error_new ("not an experiment, or a table that --json wrote"),
        "Convert a profile first: gp-gmon -o NAME.er EXE PROFILE", NULL);
  if (json_object_get_int64 (version) > TABLE_VERSION)
    return error_advise (error_new ("the table is from a newer gp-gmon"),
                         "Use that version", NULL);
  return NULL;
}

struct error *
comparison_read (struct comparison *comparison, enum side which,
                 const char *name, const struct bytebuf *text)
{
  struct comparison_side *side = &comparison->sides[which];
  side->name = name;
  struct error *err = parse_table (text, &side->table);
  if (err)
    return error_wrap (err, "%s", name);

  struct reader reader = { .object = side->table };
  read_totals (&reader, side);
  json_object *functions = read_member (&reader, "functions", json_type_array);
  for (size_t i = 0;
       !reader.invalid && i < json_object_array_length (functions); i++)
    {
      reader.object = json_object_array_get_idx (functions, i);
      read_function (&reader, side);
    }
  if (!reader.invalid)
    return NULL;
  return error_advise (
      error_new ("%s: the table is damaged (\"%s\" is missing or invalid)",
                 name, reader.invalid),
      "Write it again with --json", NULL);
}

/* The clones of a function share its key, and may well vary together.  Some,
   such as a cold part, have no calls of their own.  */
static void
add_part (struct compared_function *sum, const struct side_function *part,
          enum side which)
{
  struct measurement *self
      = which == BEFORE ? &sum->self.before : &sum->self.after;
  self->mean += part->mean;
  self->deviation += part->deviation;
  if (!isnan (part->calls))
    sum->calls[which]
        = part->calls + (isnan (sum->calls[which]) ? 0 : sum->calls[which]);
  if (!sum->is_present[which])
    {
      sum->key = part->key;
      sum->name = part->name;
    }
  sum->is_present[which] = true;
}

/* A static function's key names its file only while another file has a
   function of that name.  If just the OTHER side has one, use its key.  */
static void
adopt_keys (struct comparison_side *side, const struct comparison_side *other)
{
  CLEANUP (map_deinit) struct map keys = { 0 };
  VECTOR_FOR_EACH (function, &other->functions)
    map_insert_text (&keys, function->key)->value = function;
  VECTOR_FOR_EACH (function, &side->functions)
    if (function->file)
      {
        AUTO_FREE char *with_file
            = concat (lbasename (function->file), ":", function->key, NULL);
        const struct map_entry *entry = map_find_text (&keys, with_file);
        if (entry)
          function->key = ((struct side_function *)entry->value)->key;
      }
}

static void
pair_functions (struct comparison *comparison)
{
  CLEANUP (map_deinit) struct map keys = { 0 };
  struct compared_function absent
      = { .self = comparison->total, .calls = { NAN, NAN } };
  absent.self.before.mean = absent.self.before.deviation = 0;
  absent.self.after.mean = absent.self.after.deviation = 0;
  for (enum side which = BEFORE; which < SIDES; which++)
    VECTOR_FOR_EACH (part, &comparison->sides[which].functions)
      {
        uint32_t number = map_insert_text (&keys, part->key)->number;
        if (number == comparison->functions.count)
          VECTOR_PUSH (&comparison->functions, absent);
        add_part (&comparison->functions.items[number], part, which);
      }

  /* A function that a side lacks had no calls there, if its calls are counted
     at all.  Otherwise it may have run without being sampled.  */
  VECTOR_FOR_EACH (function, &comparison->functions)
    for (enum side which = BEFORE; which < SIDES; which++)
      if (!function->is_present[which] && !isnan (function->calls[!which])
          && !isnan (comparison->sides[which].calls))
        function->calls[which] = 0;
}

static void
judge_values (struct comparison *comparison)
{
  size_t tests = 1;
  VECTOR_FOR_EACH (function, &comparison->functions)
    tests += change_is_testable (&function->self);
  double critical_value = noise_critical_value (tests);
  change_judge (&comparison->total, critical_value);
  VECTOR_FOR_EACH (function, &comparison->functions)
    {
      change_judge (&function->self, critical_value);
      comparison->significant_count += function->self.is_significant;
    }
}

double
compared_calls_growth (const struct compared_function *function)
{
  double growth = function->calls[AFTER] - function->calls[BEFORE];
  return isnan (growth) ? 0 : growth;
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
add_warnings (struct comparison *comparison)
{
  const struct comparison_side *sides = comparison->sides;
  text_list *warnings = &comparison->warnings;
  for (enum side which = BEFORE; which < SIDES; which++)
    {
      const struct comparison_side *side = &sides[which],
                                   *other = &sides[!which];
      if (side->total.sample_value == 0)
        text_list_add (warnings,
                       "%s was not sampled, so only calls are compared.",
                       side->name);
      if (isnan (side->calls) && !isnan (other->calls))
        text_list_add (warnings,
                       "%s has no call counts, so calls are not compared.",
                       side->name);
      if (side->has_inlined && !other->has_inlined)
        text_list_add (warnings,
                       "Only %s shows inlined functions, so time may seem to "
                       "move between functions. Give --inline to both "
                       "conversions, or to neither.",
                       side->name);
    }
}

struct error *
comparison_finish (struct comparison *comparison)
{
  const struct comparison_side *before = &comparison->sides[BEFORE],
                               *after = &comparison->sides[AFTER];
  comparison->has_values
      = before->total.sample_value > 0 && after->total.sample_value > 0;
  if (comparison->has_values && strcmp (before->unit, after->unit) != 0)
    return error_new ("%s counts %s and %s counts %s, which cannot be "
                      "compared",
                      before->name, before->unit, after->name, after->unit);
  if (!comparison->has_values && isnan (after->calls - before->calls))
    return error_new ("%s and %s cannot be compared: they do not both have "
                      "samples, or both have calls",
                      before->name, after->name);
  comparison->total
      = (struct change){ .before = before->total, .after = after->total };
  adopt_keys (&comparison->sides[BEFORE], after);
  adopt_keys (&comparison->sides[AFTER], before);
  pair_functions (comparison);
  if (comparison->has_values)
    judge_values (comparison);
  VECTOR_QSORT (&comparison->functions, compare_functions);
  add_warnings (comparison);
  return NULL;
}

/* Add a sentence if GROWTH is more than PERCENT of BASE.  */
static void
check_growth (text_list *reasons, const char *what, double growth, double base,
              double percent)
{
  if (!(growth * 100 > base * percent))
    return;
  if (base > 0)
    text_list_add (reasons, "%s grew by %.1f%% of the earlier total", what,
                   growth / base * 100);
  else
    text_list_add (reasons, "%s grew, and the earlier total was 0", what);
}

void
comparison_find_regressions (const struct comparison *comparison,
                             double percent, text_list *reasons)
{
  const struct comparison_side *sides = comparison->sides;
  double total = comparison->total.before.mean;
  if (comparison->total.is_significant)
    check_growth (reasons, "the run", comparison->total.difference, total,
                  percent);
  VECTOR_FOR_EACH (function, &comparison->functions)
    if (function->self.is_significant)
      check_growth (reasons, function->name, function->self.difference, total,
                    percent);
  check_growth (reasons, "the number of calls",
                sides[AFTER].calls - sides[BEFORE].calls, sides[BEFORE].calls,
                percent);
}
