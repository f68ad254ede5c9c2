/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "match/callees.h"

#include "base/hash.h"
#include "base/sort.h"
#include "match/runtime.h"
#include "program/program.h"

enum
{
  /* A writer may record any fixed place this near the entry.  */
  NEAR_ENTRY = 32,

  /* With fewer callees, some load bias would fit them all by chance.  */
  MIN_CALLEES_FOR_BIAS = 4,

  /* A few wrong callees, called strays, are tolerated among many right ones.
   */
  RIGHT_PER_STRAY = 8,
  FEW_STRAYS = 5,
  RIGHT_PER_FURTHER_STRAY = 200,

  MAX_CALLS_IN_BUCKET = 8,
  MAX_BUCKET_SIZE = 64,

  /* Limits on the search for a chain of tail calls.  */
  MAX_TAIL_CALLERS = 16,
  MAX_DECODED_SIZE = 1 << 16,

  /* glibc loses calls at random while another thread is in mcount, but never
     this many to one function and none of those to the next.  */
  TOO_MANY_TO_LOSE = 1000
};

enum place
{
  ON_ENTRY,
  AFTER_CALL,
  IN_PROLOGUE,
  IN_UNNAMED_CODE,
  ELSEWHERE,
  PLACE_COUNT
};

void
callees_list (const struct recording *recording, callee_list *callees)
{
  uint64_t low = 0, high = NO_ADDRESS;
  if (recording->histograms.count == 1)
    {
      low = recording->histograms.items[0].low;
      high = recording->histograms.items[0].high;
    }
  VECTOR_FOR_EACH (arc, &recording->arcs)
    if (recording->arcs_are_samples && arc->bucket == 1)
      VECTOR_PUSH (callees, (struct callee){ arc->from });
    else if (arc->self >= low && arc->self <= high)
      VECTOR_PUSH (callees, (struct callee){ arc->self });
  VECTOR_SORT (callees, address);

  size_t kept = 0;
  VECTOR_FOR_EACH (callee, callees)
    if (kept == 0 || callee->address != callees->items[kept - 1].address)
      callees->items[kept++] = *callee;
  callees->count = kept;
}

/* Where a callee's address falls.  */
struct placement
{
  enum place place;
  const struct function *function;
  uint64_t offset; /* Into FUNCTION, or NO_ADDRESS if that is NULL.  */
};

static bool
follows_call (struct code_reader *code, struct passed_checks checks,
              uint64_t address)
{
  uint64_t check = hash_bytes (0, &address, sizeof address);
  if (check_has_passed (checks, check))
    return true;
  if (!code_call_before (code, address, &(struct instruction){ 0 }))
    return false;
  check_set_passed (checks, check);
  return true;
}

static struct placement
place_callee (struct code_reader *code, struct passed_checks checks,
              uint64_t callee)
{
  uint64_t address = target_code_address (&code->image->target, callee);
  const struct function *function = image_function_at (code->image, address);
  struct placement found
      = { ELSEWHERE, function,
          function ? address - function->start : NO_ADDRESS };
  if (!function && !image_section_at (code->image, address))
    return found;
  if (found.offset == 0)
    found.place = ON_ENTRY;
  else if (follows_call (code, checks, address))
    found.place = AFTER_CALL;
  else if (!function)
    found.place = IN_UNNAMED_CODE;
  else if (found.offset < (code->set ? NEAR_ENTRY : LONGEST_PROLOGUE))
    found.place = IN_PROLOGUE;
  return found;
}

static bool
are_strays (size_t wrong, size_t right)
{
  return RIGHT_PER_STRAY * wrong <= right
         && wrong <= FEW_STRAYS + right / RIGHT_PER_FURTHER_STRAY;
}

/* Return a function without a size that counts calls in two places.  */
static const struct function *
find_overlong (const struct code_reader *code, const struct placement *places,
               size_t count)
{
  const struct function *previous = NULL;
  for (const struct placement *each = places; each < places + count; each++)
    if (each->place == AFTER_CALL || !code->set)
      {
        if (previous && each->function == previous
            && previous->kind == FUNCTION_INFERRED)
          return previous;
        previous = each->function;
      }
  return NULL;
}

struct callee_verdict
callees_check (const callee_list *callees, const struct image *image,
               uint64_t bias)
{
  struct code_reader code;
  code_reader_init (&code, image);
  AUTO_FREE struct placement *places
      = XNEWVEC (struct placement, callees->count);
  size_t counts[PLACE_COUNT] = { 0 };
  struct passed_checks checks = program_checks (image);
  bool same_offset = true;
  for (size_t i = 0; i < callees->count; i++)
    {
      places[i]
          = place_callee (&code, checks, callees->items[i].address - bias);
      counts[places[i].place]++;
      same_offset &= places[i].offset == places[0].offset;
    }

  /* A writer may record a fixed distance from the entry, unless it plainly
     records return addresses.  Code without symbols is no surprise where
     symbols are known to be few.  */
  same_offset &= 2 * counts[AFTER_CALL] <= callees->count;
  bool is_wrong[PLACE_COUNT] = {
    [IN_PROLOGUE] = code.set && !same_offset,
    [IN_UNNAMED_CODE] = code.set && !image->stripped,
    [ELSEWHERE] = code.set || 4 * counts[ELSEWHERE] > callees->count,
  };
  struct callee_verdict verdict
      = { .overlong = find_overlong (&code, places, callees->count) };
  for (size_t i = 0; i < callees->count; i++)
    if (is_wrong[places[i].place])
      VECTOR_PUSH (&verdict.wrong, callees->items[i]);

  size_t exact = counts[ON_ENTRY] + counts[AFTER_CALL];
  if (!code.set || (same_offset && callees->count > 2))
    exact += counts[IN_PROLOGUE];
  verdict.proven
      = 2 * exact > callees->count && are_strays (verdict.wrong.count, exact);
  return verdict;
}

bool
callees_include (const callee_list *callees, uint64_t address)
{
  size_t rank = VECTOR_RANK (callees, address, address);
  return rank && callees->items[rank - 1].address == address;
}

/* The arcs that share a caller's address, and the functions that the code
   there seems to call directly.  */
struct call_site
{
  struct code_reader code;      /* For the sites, in ascending order.  */
  struct code_reader elsewhere; /* For all other code.  */
  struct passed_checks checks;
  const struct recording *recording;
  uint64_t bias, start, end;
  const struct arc *arcs, *arcs_end;
  const struct function *targets[MAX_CALLS_IN_BUCKET];
  size_t target_count;
};

static bool
next_call_site (struct call_site *site)
{
  const struct recording *recording = site->recording;
  if (!recording->arcs.count
      || site->arcs_end > VECTOR_LAST (&recording->arcs))
    return false;
  site->arcs = site->arcs_end;
  while (site->arcs_end <= VECTOR_LAST (&recording->arcs)
         && site->arcs_end->from == site->arcs->from)
    site->arcs_end++;
  site->start = site->arcs->from - site->bias;
  site->end = site->start + min_u64 (site->arcs->bucket, MAX_BUCKET_SIZE);
  return true;
}

static void
find_targets (struct call_site *site)
{
  struct instruction calls[MAX_CALLS_IN_BUCKET];
  size_t count = code_direct_calls (&site->code, site->start, site->end, calls,
                                    MAX_CALLS_IN_BUCKET);
  for (site->target_count = 0; count--;)
    {
      const struct function *target
          = image_function_at (site->code.image, calls[count].target);
      if (target && target->start == calls[count].target
          && target->kind != FUNCTION_STUB)
        site->targets[site->target_count++] = target;
    }
}

static uint64_t
callee_address (const struct call_site *site, const struct arc *arc)
{
  return target_code_address (&site->code.image->target,
                              arc->self - site->bias);
}

static bool
holds (const struct function *function, uint64_t address)
{
  return address >= function->start && address < function->end;
}

static bool
is_recorded (const struct call_site *site, const struct function *function)
{
  for (const struct arc *arc = site->arcs; arc < site->arcs_end; arc++)
    if (holds (function, callee_address (site, arc)))
      return true;
  return false;
}

/* A function that does not may be a stub or a thunk, which can lead anywhere.
 */
static bool
counts_calls (const struct image *image, const struct function *function,
              uint64_t mcount)
{
  return mcount_call (program_code (image), function, mcount);
}

enum reach
{
  CANNOT_REACH,
  MAY_REACH, /* By a jump whose target is unknown.  */
  REACHES
};

/* Whether tail calls lead FROM one function TO another.  Only on x86 is every
   kind of jump decoded.  */
static enum reach
follow_jumps (struct code_reader *code, const struct function *from,
              const struct function *to, uint64_t mcount)
{
  const struct function *callers[MAX_TAIL_CALLERS] = { from };
  bool is_certain = target_is_x86 (&code->image->target);
  for (size_t i = 0, count = 1; i < count; i++)
    {
      uint64_t size = callers[i]->end - callers[i]->start;
      if (size > MAX_DECODED_SIZE
          || !counts_calls (code->image, callers[i], mcount))
        is_certain = false;
      code_select (code, callers[i]->start,
                   callers[i]->start + min_u64 (size, MAX_DECODED_SIZE));
      for (struct instruction jump; code_next (code, &jump);)
        {
          /* An inline retpoline jumps by a call within its function.  */
          if (jump.kind == INSTRUCTION_INDIRECT_JUMP
              || (jump.kind == INSTRUCTION_CALL
                  && jump.target != callers[i]->start
                  && holds (callers[i], jump.target)))
            is_certain = false;
          size_t known = 0;
          while (known < count && !holds (callers[known], jump.target))
            known++;
          if (jump.kind != INSTRUCTION_JUMP || known < count)
            continue;
          const struct function *next
              = image_function_at (code->image, jump.target);
          if (next == to)
            return REACHES;
          if (next && count < MAX_TAIL_CALLERS)
            callers[count++] = next;
          else
            is_certain = false;
        }
    }
  return is_certain ? CANNOT_REACH : MAY_REACH;
}

/* Whether a function starts at SITE, and the code takes its address.  A
   library of coroutines may put that on a new stack as the return address. The
   address of main is taken only to start it.  */
static bool
may_be_forged (struct call_site *site)
{
  const struct image *image = site->code.image;
  const struct function *function = image_function_at (image, site->end - 1);
  if (!function || function->start < site->start
      || strcmp (function->name, "main") == 0)
    return false;
  code_select (&site->elsewhere, image->sections.items->start,
               VECTOR_LAST (&image->sections)->end);
  for (struct instruction each; code_next (&site->elsewhere, &each);)
    if (each.kind == INSTRUCTION_OTHER && each.target == function->start)
      return true;
  return false;
}

/* Fill in WRONG if SITE calls a function for which it has no arc, and none of
   its calls can have led to ARC's callee.  */
static bool
contradicts (struct call_site *site, const struct arc *arc,
             struct wrong_call *wrong)
{
  const struct image *image = site->code.image;
  uint64_t self = callee_address (site, arc);
  struct instruction counting, call;
  *wrong = (struct wrong_call){ .recorded = image_function_at (image, self) };
  if (!wrong->recorded || self == wrong->recorded->start)
    return false;
  for (size_t i = 0; i < site->target_count; i++)
    if (site->targets[i] == wrong->recorded)
      return false;
  if (!code_call_before (&site->elsewhere, self, &counting))
    return false;
  uint64_t mcount = mcount_operand (program_code (image), self);

  code_select_calls (&site->code, site->start, site->end);
  while (code_next_call (&site->code, &call))
    {
      const struct function *called = image_function_at (image, call.target);
      if (call.target && call.target == counting.target)
        continue;
      if (call.kind != INSTRUCTION_CALL || !called
          || called->start != call.target || called == wrong->recorded
          || !counts_calls (image, called, mcount))
        return false;
      bool has_arc = is_recorded (site, called);
      enum reach reach
          = follow_jumps (&site->elsewhere, called, wrong->recorded, mcount);
      /* A tail call leaves an arc to both functions, unless one was lost or
         moncontrol had switched counting off.  */
      if (reach == REACHES
          || (reach == MAY_REACH
              && (has_arc || arc->count < TOO_MANY_TO_LOSE
                  || image_imports (image, "moncontrol"))))
        return false;
      if (!has_arc)
        *wrong = (struct wrong_call){ call.address, called, wrong->recorded };
    }
  return wrong->called && !may_be_forged (site);
}

static void
check_site (struct call_site *site, struct callee_verdict *verdict)
{
  uint64_t check = site->end - site->start;
  for (const struct arc *arc = site->arcs; arc < site->arcs_end; arc++)
    {
      const uint64_t ends[] = { site->start, arc->self - site->bias, check };
      check = hash_bytes (0, ends, sizeof ends);
    }
  if (!verdict->wrong.count && check_has_passed (site->checks, check))
    return;
  find_targets (site);

  /* Nearly every site is settled without decoding its function.  */
  bool lacks_arc = false, has_only_strays = true;
  for (size_t i = 0; i < site->target_count; i++)
    lacks_arc |= !is_recorded (site, site->targets[i]);
  for (const struct arc *arc = site->arcs; arc < site->arcs_end; arc++)
    has_only_strays &= callees_include (&verdict->wrong, arc->self);
  if (!lacks_arc)
    check_set_passed (site->checks, check);

  /* A stray that stands for a real call shows that its callee has moved.  */
  if (site->target_count && has_only_strays)
    verdict->proven = false;
  /* A site with very many callees has an indirect call.  */
  else if (lacks_arc && site->arcs_end - site->arcs <= MAX_TAIL_CALLERS)
    for (const struct arc *arc = site->arcs; arc < site->arcs_end; arc++)
      {
        struct wrong_call wrong;
        if (contradicts (site, arc, &wrong))
          verdict->wrong_call = wrong;
      }
}

void
callees_check_sites (const struct recording *recording,
                     const struct image *image, uint64_t bias,
                     struct callee_verdict *verdict)
{
  struct call_site site = { .checks = program_checks (image),
                            .recording = recording,
                            .bias = bias,
                            .arcs_end = recording->arcs.items };
  code_reader_init (&site.code, image);
  code_reader_init (&site.elsewhere, image);
  while (!verdict->wrong_call.called && next_call_site (&site))
    check_site (&site, verdict);
}

static bool
all_follow_calls (struct code_reader *code, struct passed_checks checks,
                  const callee_list *callees, uint64_t bias)
{
  VECTOR_FOR_EACH (callee, callees)
    {
      struct placement found
          = place_callee (code, checks, callee->address - bias);
      if (found.place != AFTER_CALL || found.offset >= LONGEST_PROLOGUE)
        return false;
    }
  return true;
}

bool
callees_find_bias (const callee_list *callees, const struct image *image,
                   uint64_t *bias)
{
  struct code_reader code;
  code_reader_init (&code, image);
  if (!code.set || callees->count < MIN_CALLEES_FOR_BIAS)
    return false;

  struct passed_checks checks = program_checks (image);
  uint64_t first = callees->items[0].address;
  size_t found = 0;
  VECTOR_FOR_EACH (function, &image->functions)
    {
      uint64_t offset = (first - function->start) % SMALLEST_PAGE,
               shift = first - function->start - offset;
      if (offset < min_u64 (LONGEST_PROLOGUE, function->end - function->start)
          && all_follow_calls (&code, checks, callees, shift))
        {
          *bias = shift;
          if (++found > 1)
            break;
        }
    }
  return found == 1;
}
