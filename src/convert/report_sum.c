#include "convert/report_sum.h"

#include <inttypes.h>

#include "symbols/identity.h"

/* gprofng compares the functions of objects that have the same name.  */
#define IMAGE_NAME "gprof-report"

void
report_sum_deinit (struct report_sum *sum)
{
  image_deinit (&sum->image);
  name_table_deinit (&sum->functions);
}

static void
start_image (struct image *image, const struct stat *status)
{
  *image = (struct image){
    .path = xstrdup (IMAGE_NAME),
    .status = *status,
    .landmarks = { NO_ADDRESS, NO_ADDRESS, NO_ADDRESS, NO_ADDRESS },
    .lines.loaded = true,
  };
  image->status.st_mode |= S_IRUSR | S_IWUSR;
  VECTOR_PUSH (&image->sections,
               (struct section){ report_address (0), report_address (0),
                                 NO_ADDRESS, 1 });
}

/* Nobody may read the names who could not read each report.  */
static void
restrict_readers (struct stat *shared, const struct stat *status)
{
  shared->st_mode &= status->st_mode | S_IRWXU;
  if (shared->st_gid != status->st_gid && !(shared->st_mode & S_IROTH))
    shared->st_mode &= S_IRWXU;
}

/* Return the address of the function that KEY names, adding it if it is new.
 */
static uint64_t
place_function (struct report_sum *sum, const struct name_key *key)
{
  struct image *image = &sum->image;
  uint32_t number = name_table_add (&sum->functions, key);
  struct function function
      = { .start = report_address (number),
          .end = report_address ((uint64_t)number + 1),
          .name = sum->functions.names.items[number]->text,
          .kind = FUNCTION_DECLARED };
  if (number == image->functions.count)
    {
      VECTOR_PUSH (&image->functions, function);
      image->sections.items->end = function.end;
      identity_add (image, function.name, key->length + 1);
    }
  return function.start;
}

static uint64_t
moved (uint64_t address, const uint64_t *starts)
{
  return address == ARC_FROM_OUTSIDE ? address
                                     : starts[report_function_at (address)]
                                           + address % REPORT_FUNCTION_SIZE;
}

void
report_sum_add (struct report_sum *sum, struct recording *recording,
                const struct stat *status)
{
  if (!sum->image.path)
    start_image (&sum->image, status);
  restrict_readers (&sum->image.status, status);

  const struct name_table *own = &recording->report.functions;
  AUTO_FREE uint64_t *starts = XNEWVEC (uint64_t, own->names.count);
  VECTOR_FOR_EACH (name, &own->names)
    starts[(*name)->number] = place_function (sum, &(*name)->key);
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    VECTOR_FOR_EACH (bin, &histogram->bins)
      {
        bin->start = moved (bin->start, starts);
        bin->end = bin->start + 1;
      }
  VECTOR_FOR_EACH (arc, &recording->arcs)
    {
      arc->from = moved (arc->from, starts);
      arc->self = moved (arc->self, starts);
    }
  recording_normalise (recording);
}

void
report_sum_describe (const struct totals *totals, uint32_t count,
                     text_list *header)
{
  AUTO_FREE char *source
      = count == 1
            ? xstrdup ("a text report")
            : xasprintf ("%" PRIu32 " text reports, added up by name,", count);
  text_list_add (header,
                 "The source is %s of gprof. Exclusive values and call counts "
                 "(%" PRIu64 " call%s) are as printed there, with gprof's "
                 "rounding and its own attribution of samples to functions.",
                 source, totals->calls, plural (totals->calls));
  text_list_add (header, "A report has no source lines and no code.");
}
