#include "callstack/call_sites.h"

#include "base/apportion.h"
#include "callstack/tuning.h"

/* Neighbours mostly share a span, so adding them up keeps the list short.  */
static void
add_span (struct ran_functions *ran, uint64_t start, uint64_t calls)
{
  if (ran->spans.count && VECTOR_LAST (&ran->spans)->start == start)
    VECTOR_LAST (&ran->spans)->calls += calls;
  else
    VECTOR_PUSH (&ran->spans, (struct ran_span){ start, calls });
}

/* Callees come in any order, so they are added up by function first.  */
static void
add_callees (struct ran_functions *ran, const struct recording *recording)
{
  const struct function *functions = ran->image->functions.items;
  AUTO_FREE uint64_t *calls = XCNEWVEC (uint64_t, ran->image->functions.count);
  VECTOR_FOR_EACH (arc, &recording->arcs)
    {
      struct span callee = image_span_at (ran->image, arc->self);
      if (callee.function)
        calls[callee.function - functions] += arc->count;
      else
        add_span (ran, callee.start, arc->count);
    }
  for (size_t i = 0; i < ran->image->functions.count; i++)
    if (calls[i])
      add_span (ran, functions[i].start, calls[i]);
}

void
ran_functions_init (struct ran_functions *ran,
                    const struct recording *recording,
                    const struct image *image, const struct graph *graph)
{
  ran->image = image;
  for (size_t metric = 0; metric < METRIC_LIMIT; metric++)
    VECTOR_FOR_EACH (weight, &graph->weights[metric])
      add_span (ran, image_span_at (image, weight->address).start, 0);
  struct span caller = { 0 };
  VECTOR_FOR_EACH (arc, &recording->arcs)
    {
      if (arc->from < caller.start || arc->from >= caller.end)
        caller = image_span_at (image, arc->from);
      if (arc->from != ARC_FROM_OUTSIDE
          && arc->bucket <= caller.end - arc->from)
        add_span (ran, caller.start, 0);
    }
  add_callees (ran, recording);

  VECTOR_SORT (&ran->spans, start);
  size_t count = ran->spans.count;
  ran->spans.count = 0;
  for (size_t i = 0; i < count; i++)
    add_span (ran, ran->spans.items[i].start, ran->spans.items[i].calls);
}

void
ran_functions_deinit (struct ran_functions *ran)
{
  free (ran->spans.items);
}

uint64_t
ran_functions_calls (const struct ran_functions *ran, uint64_t address)
{
  uint64_t start = image_span_at (ran->image, address).start;
  size_t rank = VECTOR_RANK (&ran->spans, start, start);
  const struct ran_span *span = rank ? &ran->spans.items[rank - 1] : NULL;
  return span && span->start == start ? max_u64 (span->calls, 1) : 0;
}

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
  const struct ran_functions *ran;
  struct code_cache *cache;
  struct code_reader code, elsewhere;
  uint64_t mcount;
  link_list *links;
  bool has_exact_arcs; /* And every kind of call can be decoded.  */
  uint64_t calls_without_site;
};

/* What may be direct calls that return into one bucket.  */
struct bucket
{
  uint64_t from, size;
  struct instruction calls[CANDIDATE_LIMIT];
  size_t count;
};

static bool
span_contains (const struct span *span, uint64_t address)
{
  return address >= span->start && address < span->end;
}

static uint64_t
bucket_end (const struct arc *arc)
{
  return arc->from + min_u64 (arc->bucket, BUCKET_LIMIT);
}

static bool
is_call_to_mcount (struct resolver *resolver, const struct instruction *call)
{
  const struct reference *counting
      = mcount_call (resolver->cache, &resolver->elsewhere,
                     image_function_at (resolver->code.image, call->address),
                     resolver->mcount);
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
    if (branch->kind == kind && span_contains (callee, branch->target))
      return true;
  return false;
}

/* PowerPC has a second entry, and unnamed code has an unknown one.  */
static bool
reaches (const struct instruction *call, const struct arc *arc,
         const struct span *callee)
{
  return call->target == callee->start
         || (span_contains (callee, call->target)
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
                 || ran_functions_calls (resolver->ran, call->target);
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
      if (ran_functions_calls (resolver->ran, address))
        return address;
      if (span.function && best == NO_ADDRESS)
        best = address;
      address = span.end;
    }
  return best == NO_ADDRESS ? arc->from : best;
}

/* Return NO_ADDRESS if the code shows that no call at ARC's site led to
 * CALLEE.  */
static uint64_t
likeliest_site (struct resolver *resolver, const struct arc *arc,
                const struct span *callee)
{
  struct instruction calls[CANDIDATE_LIMIT];
  size_t count = 0;
  code_cache_seek (resolver->cache, &resolver->code,
                   arc->from - min_u64 (arc->from, MAX_CALL_SIZE));
  code_select_calls (&resolver->code, arc->from, bucket_end (arc));
  while (count < CANDIDATE_LIMIT
         && code_next_call (&resolver->code, &calls[count]))
    count += !is_call_to_mcount (resolver, &calls[count]);

  uint64_t site = NO_ADDRESS;
  unsigned best = 0;
  for (size_t i = 0; i < count; i++)
    {
      unsigned score = match_indirectly (
          resolver, &calls[i], callee,
          count > 1 || resolver->code.image->target.loses_callers);
      if (score && ran_functions_calls (resolver->ran, calls[i].address))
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

static void
add_link (struct resolver *resolver, uint64_t site, const struct span *callee,
          uint64_t calls)
{
  if (calls)
    VECTOR_PUSH (resolver->links,
                 (struct link){ site, callee->start, calls, calls });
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
      weights[i]
          = count == 1
                ? 1
                : min_u64 (ran_functions_calls (resolver->ran, sites[i]),
                           UINT64_MAX / CANDIDATE_LIMIT);
      split.total_weight += weights[i];
    }
  bool evenly = split.total_weight == 0;
  if (evenly)
    split.total_weight = count;
  for (size_t i = 0; i < count; i++)
    add_link (resolver, sites[i], callee,
              apportion_next (&split, evenly ? 1 : weights[i]));
  return count > 0;
}

/* The calls were made, so they are kept, at the root.  If a compiler lost
   their caller, the code is left to show who gets the time.  */
static void
link_likeliest_site (struct resolver *resolver, const struct arc *arc,
                     const struct span *callee)
{
  uint64_t site = likeliest_site (resolver, arc, callee);
  add_link (resolver, site == NO_ADDRESS ? ARC_FROM_OUTSIDE : site, callee,
            arc->count);
  if (site != NO_ADDRESS || !arc->count)
    return;
  resolver->calls_without_site += arc->count;
  if (resolver->code.image->target.loses_callers)
    VECTOR_LAST (resolver->links)->share = 0;
}

static void
resolve_arc (struct resolver *resolver, struct bucket *bucket,
             const struct arc *arc)
{
  struct span callee = image_span_at (resolver->code.image, arc->self);
  struct instruction call;
  if (arc->from == ARC_FROM_OUTSIDE)
    add_link (resolver, ARC_FROM_OUTSIDE, &callee, arc->count);
  else if (arc->bucket == 0)
    {
      bool found = find_branch (&resolver->code, arc->from, INSTRUCTION_CALL,
                                &callee, &call);
      add_link (resolver, found ? call.address : arc->from, &callee,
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

/* Samples miss most calls, and the dynamic linker sees only the PLT's.  */
uint64_t
call_sites_mcount (const struct recording *recording, struct code_cache *cache,
                   struct code_reader *code)
{
  if (recording->arcs_are_samples || recording->range_rule == RANGE_CODE_PAGES)
    return 0;
  VECTOR_FOR_EACH (arc, &recording->arcs)
    {
      const struct function *callee
          = image_function_at (code->image, arc->self);
      if (callee && callee->kind != FUNCTION_STUB)
        return mcount_operand (cache, code, arc->self);
    }
  return 0;
}

uint64_t
call_sites_resolve (const struct recording *recording,
                    const struct ran_functions *ran, struct code_cache *cache,
                    link_list *links)
{
  struct resolver resolver = { .ran = ran, .cache = cache, .links = links };
  struct bucket bucket = { 0 };
  code_reader_init (&resolver.code, ran->image);
  code_reader_init (&resolver.elsewhere, ran->image);
  resolver.mcount = call_sites_mcount (recording, cache, &resolver.elsewhere);
  resolver.has_exact_arcs = resolver.mcount
                            && recording->range_rule == RANGE_TO_ETEXT
                            && (resolver.code.set->finds_indirect_jumps
                                || ran->image->target.machine == EM_RISCV);
  VECTOR_RESERVE (links, recording->arcs.count);
  VECTOR_FOR_EACH (arc, &recording->arcs)
    resolve_arc (&resolver, &bucket, arc);
  return resolver.calls_without_site;
}
