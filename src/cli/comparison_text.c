#include "cli/comparison_text.h"

#include "cli/print.h"
#include "report/row_names.h"

enum
{
  CALL_CHANGES_SHOWN = 10,

  /* The columns before a name, and those of " (gone)" after it.  */
  FIGURES_WIDTH = 48,
  REMARK_WIDTH = 7
};

#define VALUE_COLUMNS "%9s %8s %9s %8s %8s  %s"
#define CALL_COLUMNS "%12s %12s %11s %8s  %s"

typedef VECTOR (const struct compared_function *) row_list;

/* NAN is unknown.  */
static char *
format_figure (double value, int decimals, bool has_sign)
{
  return isnan (value) ? xstrdup ("-")
         : has_sign    ? xasprintf ("%+.*f", decimals, value)
                       : xasprintf ("%.*f", decimals, value);
}

/* A row of calls has no MARGIN.  */
static void
print_row (double before, double after, const double *margin, int decimals,
           const char *name)
{
  double percent = 100 * (after - before) / before;
  AUTO_FREE char *first = format_figure (before, decimals, false);
  AUTO_FREE char *second = format_figure (after, decimals, false);
  AUTO_FREE char *change = format_figure (after - before, decimals, true);
  AUTO_FREE char *noise
      = margin ? format_figure (*margin, decimals, false) : NULL;
  AUTO_FREE char *share
      = isfinite (percent)
            ? xasprintf ("%+.*f%%", fabs (percent) < 1000, percent)
            : xstrdup ("-");
  if (margin)
    print_line (stdout, VALUE_COLUMNS, first, second, change, share, noise,
                name);
  else
    print_line (stdout, CALL_COLUMNS, first, second, change, share, name);
}

/* There are enough digits to show STEP, up to microseconds.  */
static void
print_change (const struct change *change, double step, const char *name)
{
  print_row (change->before.mean, change->after.mean, &change->margin,
             (int)fmin (fmax (ceil (-log10 (step) - 1e-6), 0), 6), name);
}

/* A mean of calls need not be whole.  */
static void
print_calls (double before, double after, const char *name)
{
  print_row (before, after, NULL,
             before < 1000 && fmod (before, 1) + fmod (after, 1) > 0, name);
}

/* Print the values of ROWS in units of STEP; or their calls, if that is 0.  */
static void
print_functions (const row_list *rows, double step)
{
  CLEANUP (row_names_deinit) fitted_name_list labels = { 0 };
  size_t taken = FIGURES_WIDTH;
  VECTOR_FOR_EACH (row, rows)
    {
      VECTOR_PUSH (&labels,
                   (struct fitted_name){ .name = (*row)->name, (*row)->file });
      if (!(*row)->first[BEFORE] || !(*row)->first[AFTER])
        taken = FIGURES_WIDTH + REMARK_WIDTH;
    }
  row_names_fit (&labels, max_u64 (terminal_width (), taken) - taken);
  for (size_t i = 0; i < rows->count; i++)
    {
      const struct compared_function *row = rows->items[i];
      AUTO_FREE char *name
          = concat (labels.items[i].text,
                    compared_is_absent (row, BEFORE)  ? " (new)"
                    : compared_is_absent (row, AFTER) ? " (gone)"
                                                      : "",
                    NULL);
      if (step > 0)
        print_change (&row->self, step, name);
      else
        print_calls (row->calls[BEFORE], row->calls[AFTER], name);
    }
}

static void
print_values (const struct comparison *comparison)
{
  AUTO_VECTOR row_list rows = { 0 };
  double step = comparison_step (comparison);
  for (size_t i = 0; i < comparison->significant_count; i++)
    VECTOR_PUSH (&rows, &comparison->functions.items[i]);
  AUTO_FREE char *title = xasprintf ("Function (self, in %s)",
                                     comparison->sides[BEFORE].latest->unit);
  putchar ('\n');
  print_line (stdout, VALUE_COLUMNS, "Before", "After", "Change", "%",
              "Margin", title);
  if (comparison->has_cpu)
    print_change (&comparison->total,
                  fmin (step, comparison->total.margin / 10), "<CPU time>");
  print_change (&comparison->sampled, step, "<Total>");
  print_functions (&rows, step);
}

/* The functions whose values changed come first, as they are explained.  */
static void
print_call_changes (const struct comparison *comparison)
{
  AUTO_VECTOR row_list rows = { 0 };
  size_t count = 0;
  VECTOR_FOR_EACH (function, &comparison->functions)
    if (compared_calls_growth (function) != 0 && count++ < CALL_CHANGES_SHOWN)
      VECTOR_PUSH (&rows, function);
  if (!count)
    return;
  putchar ('\n');
  print_line (stdout, CALL_COLUMNS, "Calls before", "Calls after", "Change",
              "%", "Function");
  print_calls (comparison->sides[BEFORE].calls, comparison->sides[AFTER].calls,
               "<Total>");
  print_functions (&rows, 0);
  if (count > rows.count)
    printf ("and %zu more, which --json lists.\n", count - rows.count);
}

void
comparison_print (const struct comparison *comparison,
                  const struct verdict *verdict)
{
  for (enum side which = BEFORE; which < SIDES; which++)
    {
      AUTO_FREE char *description
          = verdict_describe_side (&comparison->sides[which]);
      print_line (stdout, "%s %s, %s", which == BEFORE ? "Before:" : "After: ",
                  comparison->sides[which].name, description);
    }
  if (comparison->has_values)
    print_values (comparison);
  print_call_changes (comparison);
  putchar ('\n');
  print_paragraph (verdict->text);
  if (verdict->reason && verdict->status == GATE_PASSED)
    {
      AUTO_FREE char *result
          = xasprintf ("The result is %s.", verdict->reason);
      print_paragraph (result);
    }
}
