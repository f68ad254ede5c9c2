/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Histogram bins and block counts, put on instructions.  */

#include <math.h>

#include "base/apportion.h"
#include "callstack/run.h"

enum
{
  LONGEST_PADDING = 64,

  /* Only overlapping histograms of very wide bins come near this.  */
  PIECE_LIMIT = 1 << 24
};

/* How likely it is that a stretch was sampled.  */
enum likelihood
{
  NOT_CODE,
  INSIDE_INSTRUCTION,
  NEVER_RAN,
  HAS_INSTRUCTION
};

/* The part of a bin that lies in one span.  */
struct piece
{
  uint64_t address, size;
  enum likelihood likelihood;
};

struct attribution
{
  struct recorded_run *run;
  struct code_reader code;
  VECTOR (struct piece) pieces;
  size_t pieces_seen;
  const struct histogram *histogram;
};

/* Padding is shorter than the alignment that it reaches.  */
static bool
is_unnamed_code (const struct image *image, const struct span *span)
{
  uint64_t alignment = min_u64 (span->end & -span->end, LONGEST_PADDING);
  return image_section_at (image, span->start)
         && span->end - span->start >= alignment;
}

static struct piece
first_piece (struct code_reader *code, uint64_t start, uint64_t end)
{
  struct span span = image_span_at (code->image, start);
  struct piece piece = { start, min_u64 (end, span.end) - start, NOT_CODE };
  if (!span.function && !is_unnamed_code (code->image, &span))
    return piece;

  /* Viewers show a sample beside an instruction only at its first byte.  */
  struct instruction first = { .address = start };
  /* Even without the code, no Thumb instruction starts at an odd address.  */
  first.address += start - target_code_address (&code->image->target, start);
  code_select (code, start, start + piece.size);
  piece.likelihood = (code->set ? code_next (code, &first)
                                : first.address - start < piece.size)
                         ? HAS_INSTRUCTION
                         : INSIDE_INSTRUCTION;
  if (piece.likelihood == HAS_INSTRUCTION)
    piece.address = first.address;
  return piece;
}

static bool
has_other_samples (const struct histogram *histogram, const struct bin *bin,
                   const struct function *function)
{
  return (bin > histogram->bins.items && bin[-1].end > function->start)
         || (bin < VECTOR_LAST (&histogram->bins)
             && bin[1].start < function->end);
}

/* A function that counts its calls and is in no arc did not run, unless it was
   called by address from outside the program.  Then it would have samples
   beyond the few bytes that it has in BIN.  */
static bool
never_ran (struct attribution *state, const struct bin *bin, uint64_t address)
{
  const struct recorded_run *run = state->run;
  const struct function *function = image_function_at (run->image, address);
  return function && !has_other_samples (state->histogram, bin, function)
         && !run_use (run, function)->is_node
         && mcount_call (run->cache, function, run->mcount);
}

/* Share VALUE by overlap among the likeliest pieces of BIN.  */
static void
attribute_bin (struct attribution *state, const struct bin *bin,
               uint64_t value, weight_list *out)
{
  struct apportion split = { .amount = value };
  enum likelihood best = NOT_CODE;
  uint64_t start = min_u64 (bin->start, NO_ADDRESS - 1),
           end = max_u64 (bin->end, start + 1);
  state->pieces.count = 0;
  for (; start < end; start += VECTOR_LAST (&state->pieces)->size)
    {
      code_cache_seek (state->run->cache, &state->code, start);
      struct piece piece = first_piece (&state->code, start, end);
      if (piece.likelihood == HAS_INSTRUCTION
          && piece.size < bin->end - bin->start
          && never_ran (state, bin, piece.address))
        piece.likelihood = NEVER_RAN;
      best = piece.likelihood > best ? piece.likelihood : best;
      VECTOR_PUSH (&state->pieces, piece);
    }
  state->pieces_seen += state->pieces.count - 1;

  VECTOR_FOR_EACH (piece, &state->pieces)
    split.total_weight += piece->likelihood == best ? piece->size : 0;
  VECTOR_FOR_EACH (piece, &state->pieces)
    {
      uint64_t part = piece->likelihood == best && split.total_weight
                          ? apportion_next (&split, piece->size)
                          : 0;
      if (part)
        VECTOR_PUSH (
            out, (struct weight){ .address = piece->address, .value = part });
    }
}

/* A counter holds samples, so a rate makes each a fraction of the unit.  */
static struct error *
find_metric (const struct histogram *histogram, text_list *counters,
             uint32_t *metric)
{
  *metric = METRIC_TIME;
  if (histogram_is_time (histogram))
    return NULL;
  const char *unit = histogram->dimension;
  if (!*unit || strcmp (unit, "seconds") == 0)
    unit = "samples";
  AUTO_FREE char *title = histogram->rate > 1
                              ? xasprintf ("%s/%.10g", unit, histogram->rate)
                              : xstrdup (unit);
  return counter_metric (counters, title, metric);
}

/* Turns samples into microseconds without letting rounding errors add up.  */
struct clock
{
  double rate;
  uint64_t samples, microseconds;
};

static uint64_t
clock_advance (struct clock *clock, double rate, uint64_t samples)
{
  if (clock->rate != rate)
    *clock = (struct clock){ .rate = rate };
  uint64_t before = clock->microseconds;
  clock->samples += samples;
  clock->microseconds = (uint64_t)llroundl ((long double)clock->samples
                                            * MICROSECONDS_PER_SECOND / rate);
  return clock->microseconds - before;
}

static struct error *
attribute_histogram (struct attribution *state, struct clock *clock)
{
  const struct histogram *histogram = state->histogram;
  uint32_t metric;
  struct error *err
      = find_metric (histogram, &state->run->stacks.counters, &metric);
  if (err)
    return err;
  VECTOR_FOR_EACH (bin, &histogram->bins)
    {
      uint64_t value = histogram_is_time (histogram)
                           ? clock_advance (clock, histogram->rate, bin->count)
                           : bin->count;
      attribute_bin (state, bin, value, &state->run->graph.weights[metric]);
      if (state->pieces_seen > PIECE_LIMIT)
        return error_new (
            "the bins cross more than the limit of %d function boundaries",
            PIECE_LIMIT);
    }
  return NULL;
}

struct error *
attribute_weights (struct recorded_run *run)
{
  const struct recording *recording = &run->recording;
  struct attribution state = { .run = run };
  struct clock clock = { 0 };
  struct error *err = NULL;
  code_reader_init (&state.code, run->image);
  for (size_t i = 0; !err && i < recording->histograms.count; i++)
    {
      state.histogram = &recording->histograms.items[i];
      err = attribute_histogram (&state, &clock);
    }
  free (state.pieces.items);
  uint32_t blocks = 0;
  if (err
      || (recording->blocks.count
          && (err
              = counter_metric (&run->stacks.counters, "Blocks", &blocks))))
    return err;
  VECTOR_FOR_EACH (block, &recording->blocks)
    VECTOR_PUSH (
        &run->graph.weights[blocks],
        (struct weight){ .address = block->address, .value = block->count });
  for (size_t metric = 0; metric < METRIC_LIMIT; metric++)
    VECTOR_SORT (&run->graph.weights[metric], address);
  return NULL;
}
