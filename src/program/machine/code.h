/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The instructions of an image, read from its file as they are needed.  */

#ifndef GP_GMON_PROGRAM_MACHINE_CODE_H
#define GP_GMON_PROGRAM_MACHINE_CODE_H

#include "model/image.h"
#include "program/machine/instruction.h"

enum
{
  CODE_WINDOW_SIZE = 16384,
  MAX_CALL_SIZE = 9
};

struct instruction_set
{
  unsigned step; /* 0 if lengths vary too much to start in mid-function.  */
  decoder *decode;
  step_decoder *decode_step; /* NULL if one instruction holds an address.  */
  unsigned global_register;  /* Holds the linkage's global pointer, if any.  */
  bool finds_indirect_jumps;
};

/* Return NULL if IMAGE has no code that can be decoded.  */
const struct instruction_set *instruction_set_of (const struct image *image);

struct code_reader
{
  const struct image *image;
  const struct instruction_set *set; /* NULL if the code cannot be decoded.  */
  struct span span;                  /* Holds NEXT.  */
  uint64_t next, start, end;
  uint64_t first_return;
  uint64_t boundary; /* The latest instruction known to start by START.  */
  uint64_t window_start, window_end;
  const unsigned char *window; /* BUFFER, or a section that the image keeps. */
  unsigned char buffer[CODE_WINDOW_SIZE + 2 * DECODER_LOOKAHEAD];
};

void code_reader_init (struct code_reader *code, const struct image *image);

/* Select the instructions that start in [START, END).  x86 code is decoded
   from the start of its function, so ask in ascending order to decode it only
   once.  */
void code_select (struct code_reader *code, uint64_t start, uint64_t end);

/* Get the next of the selected instructions.  Except on x86, this is whatever
   decodes at each aligned address.  */
bool code_next (struct code_reader *code, struct instruction *instruction);

/* Decode LATEST, which code_next just gave, as a step towards an address.  */
struct address_step code_step_at (const struct code_reader *code,
                                  const struct instruction *latest);

/* Return the word at ADDRESS if that is among the code, or else 0.  */
uint64_t code_word_at (const struct code_reader *code, uint64_t address);

/* Select the calls whose return address is in [START, END), and iterate.  */
void code_select_calls (struct code_reader *code, uint64_t start,
                        uint64_t end);
bool code_next_call (struct code_reader *code, struct instruction *call);

/* List, up to ROOM, whatever looks like a direct call that returns into
   [START, END).  That is much quicker, but only a plausible target shows that
   such a call is real.  This ends any selection.  */
size_t code_direct_calls (struct code_reader *code, uint64_t start,
                          uint64_t end, struct instruction *calls,
                          size_t room);

/* Find the call that returns to ADDRESS.  */
bool code_call_before (struct code_reader *code, uint64_t address,
                       struct instruction *call);

#endif
