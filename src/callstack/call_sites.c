/* SPDX-License-Identifier: GPL-3.0-or-later */
/* From arcs, whose return addresses are rounded, to real call instructions. */

#include "base/apportion.h"
#include "callstack/run.h"
#include "callstack/tuning.h"

/* How well a call instruction explains an arc.  */
enum match
{
  MATCH_NONE,
  MATCH_OTHER_CALLEE, /* What it calls may reach the callee by tail calls.  */
  MATCH_INDIRECT,
  MATCH_TAIL_CALL, /* What it calls has a jump to the callee.  */
  CALLER_HAS_RUN   /* Added to the others, and outweighs them.  */
};

struct resolver
{
  struct recorded_run *run;
  struct code_reader code, elsewhere;
  bool has_exact_arcs; /* And every kind of call can be decoded.  */
};

/* What may be direct calls that return into one bucket.  */
struct bucket
{
  uint64_t from, size;
  struct instruction calls[CANDIDATE_LIMIT];
  size_t count;
};

static uint64_t
bucket_end (const struct arc *arc)
{
  return arc->from + min_u64 (arc->bucket, BUCKET_LIMIT);
}

static bool
is_call_to_mcount (const struct recorded_run *run,
                   const struct instruction *call)
{
  const struct reference *counting = mcount_call (
      run->cache, image_function_at (run->image, call->address), run->mcount);
  return counting && counting->site == call->address;
}

/* Find a KIND into CALLEE, from START on but within START's function.  */
static bool
find_branch (struct code_reader *code, uint64_t start,
             enum instruction_kind kind, const struct span *callee,
             struct instruction *branch)
{
  uint64_t left = image_span_at (code->image, start).end - start;
  code_select (code, start, start + min_u64 (left, SEARCH_BYTES));
  while (code_next (code, branch))
    if (branch->kind == kind && span_holds (callee, branch->target))
      return true;
  return false;
}

/* PowerPC has a second entry, and unnamed code has an unknown one.  */
static bool
reaches (const struct instruction *call, const struct arc *arc,
         const struct span *callee)
{
  return call->target == callee->start
         || (span_holds (callee, call->target)
             && call->target - arc->self + SEARCH_BYTES < 2 * SEARCH_BYTES);
}

static enum match
match_indirectly (struct resolver *resolver, const struct instruction *call,
                  const struct span *callee, bool is_ambiguous)
{
  struct instruction jump;
  if (call->kind == INSTRUCTION_INDIRECT_CALL)
    return MATCH_INDIRECT;
  const struct function *target
      = image_function_at (resolver->code.image, call->target);
  if (!target)
    return MATCH_NONE;
  bool has_run = target->kind == FUNCTION_STUB
                 || run_calls_at (resolver->run, call->target);
  if ((is_ambiguous || !has_run)
      && find_branch (&resolver->elsewhere, target->start, INSTRUCTION_JUMP,
                      callee, &jump))
    return MATCH_TAIL_CALL;
  return has_run ? MATCH_OTHER_CALLEE : MATCH_NONE;
}

/* With no call to go by, take the first function in the bucket that ran, or
   else the first function.  */
static uint64_t
likeliest_address (const struct resolver *resolver, const struct arc *arc)
{
  /* A true return address follows the call; a rounded one may be the
     caller's entry.  */
  if (arc->bucket == 1)
    return arc->from - (arc->from != 0);
  uint64_t best = NO_ADDRESS, last = bucket_end (arc) - 1;
  for (uint64_t address = arc->from; address < last;)
    {
      struct span span = image_span_at (resolver->code.image, address);
      if (run_calls_at (resolver->run, address))
        return address;
      if (span.function && best == NO_ADDRESS)
        best = address;
      address = span.end;
    }
  return best == NO_ADDRESS ? arc->from : best;
}

/* Return NO_ADDRESS if the code shows that no call at ARC's site led to
   CALLEE.  */
static uint64_t
likeliest_site (struct resolver *resolver, const struct arc *arc,
                const struct span *callee)
{
  struct instruction calls[CANDIDATE_LIMIT];
  size_t count = 0;
  code_cache_seek (resolver->run->cache, &resolver->code,
                   arc->from - min_u64 (arc->from, MAX_CALL_SIZE));
  code_select_calls (&resolver->code, arc->from, bucket_end (arc));
  while (count < CANDIDATE_LIMIT
         && code_next_call (&resolver->code, &calls[count]))
    count += !is_call_to_mcount (resolver->run, &calls[count]);

  uint64_t site = NO_ADDRESS;
  unsigned best = 0;
  for (size_t i = 0; i < count; i++)
    {
      unsigned score = match_indirectly (
          resolver, &calls[i], callee,
          count > 1 || resolver->code.image->target.loses_callers);
      if (score && run_calls_at (resolver->run, calls[i].address))
        score += CALLER_HAS_RUN;
      if (score > best)
        {
          best = score;
          site = calls[i].address;
        }
    }
  /* From a compiler that loses callers, a call nearby is mere chance.  */
  const struct image *image = resolver->code.image;
  if (image->target.loses_callers && resolver->has_exact_arcs)
    return best % CALLER_HAS_RUN > MATCH_OTHER_CALLEE ? site : NO_ADDRESS;
  if (best)
    return site;
  site = likeliest_address (resolver, arc);
  return count || !resolver->has_exact_arcs || arc->bucket > BUCKET_LIMIT
                 || !image_function_at (image, site)
             ? site
             : NO_ADDRESS;
}

/* Return what is known of CALLEE, if this shows that it counts its calls.  */
static struct function_use *
add_link (struct recorded_run *run, uint64_t site, const struct span *callee,
          uint64_t calls)
{
  if (calls)
    VECTOR_PUSH (&run->links,
                 (struct link){ site, callee->start, calls, calls });
  if (!calls || !callee->function || span_holds (callee, site)
      || !run_has_mcount_arcs (run))
    return NULL;
  run_use (run, callee->function)->has_arc = true;
  return run_use (run, callee->function);
}

/* The profile merges the calls of one bucket to one callee.  Split them again
   by how often each one's function ran.  */
static bool
share_direct_calls (struct resolver *resolver, const struct bucket *bucket,
                    const struct arc *arc, const struct span *callee)
{
  uint64_t sites[CANDIDATE_LIMIT], weights[CANDIDATE_LIMIT];
  struct apportion split = { .amount = arc->count };
  size_t count = 0;
  for (size_t i = 0; i < bucket->count; i++)
    if (reaches (&bucket->calls[i], arc, callee))
      sites[count++] = bucket->calls[i].address;
  for (size_t i = 0; i < count; i++)
    {
      weights[i] = count == 1
                       ? 1
                       : min_u64 (run_calls_at (resolver->run, sites[i]),
                                  UINT64_MAX / CANDIDATE_LIMIT);
      split.total_weight += weights[i];
    }
  bool evenly = split.total_weight == 0;
  if (evenly)
    split.total_weight = count;
  for (size_t i = 0; i < count; i++)
    add_link (resolver->run, sites[i], callee,
              apportion_next (&split, evenly ? 1 : weights[i]));
  return count > 0;
}

/* Whether the call at SITE reaches CALLEE through a pointer, either itself or
   by a tail call.  */
static bool
calls_through_pointer (struct recorded_run *run, const struct function *caller,
                       uint64_t site, const struct function *callee)
{
  const struct reference *call = reference_at (run->cache, caller, site);
  if (!call || call->site != site)
    return false;
  if (!call->target || call->target == callee)
    return !call->target;
  const reference_list *references = references_of (run->cache, call->target);
  for (size_t i = 0; i < min_u64 (references->count, REFERENCE_REACH); i++)
    if (references->items[i].kind == REFERENCE_JUMP
        && !references->items[i].target)
      return true;
  return false;
}

/* Calls without a site were made, so they are kept, at the root.  If a
   compiler lost their caller, the code is left to show who gets the time.  */
static void
link_likeliest_site (struct resolver *resolver, const struct arc *arc,
                     const struct span *callee)
{
  struct recorded_run *run = resolver->run;
  uint64_t site = likeliest_site (resolver, arc, callee);
  if (site != NO_ADDRESS)
    {
      struct function_use *use = add_link (run, site, callee, arc->count);
      if (use)
        use->has_pointer_arc |= calls_through_pointer (
            run, image_function_at (run->image, site), site, callee->function);
      return;
    }
  run->calls_without_site += arc->count;
  if (!run->image->target.loses_callers)
    add_link (run, ARC_FROM_OUTSIDE, callee, arc->count);
  else if (arc->count)
    VECTOR_PUSH (&run->links, (struct link){ ARC_FROM_OUTSIDE, callee->start,
                                             arc->count, 0 });
}

static void
resolve_arc (struct resolver *resolver, struct bucket *bucket,
             const struct arc *arc)
{
  struct span callee = image_span_at (resolver->code.image, arc->self);
  struct instruction call;
  if (arc->from == ARC_FROM_OUTSIDE)
    add_link (resolver->run, ARC_FROM_OUTSIDE, &callee, arc->count);
  else if (arc->bucket == 0)
    {
      bool found = find_branch (&resolver->code, arc->from, INSTRUCTION_CALL,
                                &callee, &call);
      add_link (resolver->run, found ? call.address : arc->from, &callee,
                arc->count);
    }
  else
    {
      if (bucket->from != arc->from || bucket->size != arc->bucket)
        {
          bucket->from = arc->from;
          bucket->size = arc->bucket;
          bucket->count = code_direct_calls (&resolver->code, arc->from,
                                             bucket_end (arc), bucket->calls,
                                             CANDIDATE_LIMIT);
        }
      if (!share_direct_calls (resolver, bucket, arc, &callee))
        link_likeliest_site (resolver, arc, &callee);
    }
}

void
call_sites_link (struct recorded_run *run)
{
  struct resolver resolver = { .run = run };
  struct bucket bucket = { 0 };
  code_reader_init (&resolver.code, run->image);
  code_reader_init (&resolver.elsewhere, run->image);
  resolver.has_exact_arcs = run->mcount
                            && run->recording.range_rule == RANGE_TO_ETEXT
                            && (run->cache->set->finds_indirect_jumps
                                || run->image->target.machine == EM_RISCV);
  VECTOR_RESERVE (&run->links, run->recording.arcs.count);
  VECTOR_FOR_EACH (arc, &run->recording.arcs)
    resolve_arc (&resolver, &bucket, arc);
}
