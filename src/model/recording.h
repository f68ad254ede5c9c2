/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What one process measured, whatever file it came in.  Readers fill it;
   nothing in it depends on the program's symbols.  */

#ifndef GP_GMON_MODEL_RECORDING_H
#define GP_GMON_MODEL_RECORDING_H

#include "base/text.h"
#include "model/report.h"
#include "model/trace.h"

/* COUNT samples fell on instructions that start in [START, END).  */
struct bin
{
  uint64_t start, end;
  uint64_t count;
};

enum
{
  DIMENSION_SIZE = 16,
  BUILD_ID_SIZE = 2 * 32 + 1
};

struct histogram
{
  uint64_t low, high;             /* The range, as the file states it.  */
  uint64_t size;                  /* Bins in the file, empty ones included.  */
  double rate;                    /* Samples for each unit; 0 if unknown.  */
  char dimension[DIMENSION_SIZE]; /* The unit; "seconds" for time.  */
  VECTOR (struct bin) bins;       /* Sorted; only those that are not empty.  */
};

/* The FROM of a call made by code outside the profiled object.  */
#define ARC_FROM_OUTSIDE UINT64_MAX

/* The SELF of a call to a place that counts no calls.  */
#define ARC_TO_UNKNOWN (UINT64_MAX - 1)

/* COUNT calls went to the function that holds SELF.  Their return address is
   in [FROM, FROM + BUCKET); with BUCKET 0, FROM is just in the caller.  */
struct arc
{
  uint64_t from, self;
  uint64_t count;
  uint64_t bucket;
};

/* The basic block at ADDRESS ran COUNT times.  */
struct block
{
  uint64_t address;
  uint64_t count;
};

/* How the writer chooses the histogram's range.  */
enum range_rule
{
  RANGE_FREE,      /* As the user likes.  */
  RANGE_TO_ETEXT,  /* As a C library does: unless the program asks for
                      another range, it ends at etext, rounded up to 4.  */
  RANGE_SECTION,   /* A section of code, as it was loaded.  */
  RANGE_CODE_PAGES /* The pages that hold the object's code, at link-time
                      addresses.  */
};

struct recording
{
  const char *format; /* Its name for --format.  It is only for showing.  */
  unsigned word_size; /* Of the file's layout.  */
  bool big_endian;

  /* What the writer can and cannot record, as its reader states it.  */
  enum range_rule range_rule;
  bool starts_as_glibc;  /* The range starts at the entry point or at the
                            lowest address, so no symbol is needed for it.  */
  bool may_be_rewritten; /* By gprof -s, which moves both ends of an arc.  */
  bool has_fixed_layout; /* Its word size says nothing of the processor.  */
  bool arcs_are_samples; /* They count the samples under a call, not calls.  */
  const uint16_t *firmware_machines; /* If it profiles firmware: the
                                        processors, ending with 0.  */

  char build_id[BUILD_ID_SIZE]; /* The program's, in hexadecimal; or empty.  */
  int64_t date;                 /* Seconds since 1970; 0 if unknown.  */
  char *process; /* Which process, if the file can hold several; or NULL.  */
  VECTOR (struct histogram) histograms;
  VECTOR (struct arc) arcs;
  VECTOR (struct block) blocks;
  struct trace trace; /* If present, there are no other records.  */
  struct text_report report;
  text_list notes;    /* Sentences on what this kind of file cannot hold.  */
  text_list warnings; /* Sentences on what is wrong with this file.  */
};

typedef VECTOR (struct recording) recording_list;

/* Sums over a recording.  */
struct totals
{
  uint64_t samples, calls, block_runs;
  double seconds;
  double elapsed; /* The seconds that a trace lasts.  */
};

void recording_deinit (struct recording *recording);
void recording_list_deinit (recording_list *list);

static inline bool
histogram_is_time (const struct histogram *histogram)
{
  return histogram->rate != 0 && strcmp (histogram->dimension, "seconds") == 0;
}

/* Whether it has no samples, calls or blocks.  */
bool recording_is_empty (const struct recording *recording);

/* Sort the records, add up those that measure the same thing, and drop arcs
   and blocks with no count.  Then their order in the file does not matter.
   RECORDING has passed totals_add.  */
void recording_normalise (struct recording *recording);

/* Add the records of PART to SUM, which then needs normalising.  Both have
   passed totals_add.  SUM had SORTED_ARCS when it was last normalised.  */
void recording_add (struct recording *sum, size_t sorted_arcs,
                    const struct recording *part);

/* Subtract BIAS from every address.  */
void recording_rebase (struct recording *recording, uint64_t bias);

/* How many records it has, as a measure of memory and work.  */
size_t recording_size (const struct recording *recording);

/* Add COUNT to SUM, stopping at a value that totals_add refuses.  */
void count_add (uint64_t *sum, uint64_t count);

struct totals recording_totals (const struct recording *recording);

/* Add RECORDING to TOTALS, and fail if a sum is too large to convert exactly.
 */
struct error *totals_add (struct totals *totals,
                          const struct recording *recording);

#endif
