/* Folded stacks: a line "outer;inner;leaf VALUE" for each chain of functions.
 */

#include <inttypes.h>

#include "export/export.h"
#include "export/names.h"

/* Stacks of functions and not of addresses: a frame's address is a number of
   NAMES.  */
struct folding
{
  struct names names;
  struct uid_table chains;
  stack_uid *chain_of; /* For each of the profile's stacks, once known.  */
  VECTOR (stack_uid) path;
};

static void
folding_deinit (struct folding *folding)
{
  names_deinit (&folding->names);
  uid_table_deinit (&folding->chains);
  free (folding->chain_of);
  free (folding->path.items);
}

static stack_uid
extend_chain (struct folding *folding, stack_uid chain, uint32_t module,
              uint64_t address)
{
  return uid_table_push (&folding->chains, chain, 0,
                         names_find (&folding->names, module, address));
}

static stack_uid
chain_of_sample (struct folding *folding, const struct sample *sample)
{
  const struct profile *profile = folding->names.profile;
  stack_uid stack = sample->callers;
  for (; stack != STACK_EMPTY && !folding->chain_of[stack];
       stack = names_frame (profile, stack).parent)
    VECTOR_PUSH (&folding->path, stack);
  stack_uid chain = folding->chain_of[stack];
  while (folding->path.count)
    {
      stack = folding->path.items[--folding->path.count];
      struct frame frame = names_frame (profile, stack);
      chain = folding->chain_of[stack]
          = extend_chain (folding, chain, frame.module, frame.address);
    }
  return extend_chain (folding, chain, sample->module, sample->address);
}

static void
write_line (struct folding *folding, stack_uid chain, uint64_t value,
            struct bytebuf *out)
{
  for (; chain != STACK_EMPTY;
       chain = uid_table_frame (&folding->chains, chain)->parent)
    VECTOR_PUSH (&folding->path, chain);
  while (folding->path.count)
    {
      const struct frame *frame = uid_table_frame (
          &folding->chains, folding->path.items[--folding->path.count]);
      bytebuf_text (out, folding->names.list.items[frame->address].readable);
      bytebuf_text (out, folding->path.count ? ";" : " ");
    }
  char number[sizeof "18446744073709551615\n"];
  snprintf (number, sizeof number, "%" PRIu64 "\n", value);
  bytebuf_text (out, number);
}

struct error *
folded_write (const struct profile *profile, struct bytebuf *out)
{
  CLEANUP (folding_deinit)
  struct folding folding
      = { .names = { .profile = profile },
          .chain_of = XCNEWVEC (stack_uid, uid_table_end (&profile->stacks)) };
  AUTO_VECTOR VECTOR (uint64_t) values = { 0 };
  uint32_t metric = profile_main_metric (profile);
  VECTOR_FOR_EACH (sample, &profile->samples)
    if (sample->metric == metric)
      {
        stack_uid chain = chain_of_sample (&folding, sample);
        while (values.count <= chain)
          VECTOR_PUSH (&values, 0);
        values.items[chain] += sample->value;
      }

  /* The format has no way to escape its separator.  */
  VECTOR_FOR_EACH (name, &folding.names.list)
    for (char *separator = name->readable;
         (separator = strchr (separator, ';'));)
      *separator = ':';

  for (stack_uid chain = 0;
       chain < values.count && out->size <= EXPORT_SIZE_LIMIT; chain++)
    if (values.items[chain])
      write_line (&folding, chain, values.items[chain], out);
  return out->size > EXPORT_SIZE_LIMIT ? error_new (
             "the folded stacks are larger than the limit of 1 GiB")
                                       : NULL;
}
