/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A program or library as the converter sees it: its code and its functions,
   at link-time addresses.  No libbfd types appear here.  An image does not
   change once it is read, except under its lock, so threads may share it.  */

#ifndef GP_GMON_MODEL_IMAGE_H
#define GP_GMON_MODEL_IMAGE_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/sort.h"
#include "base/text.h"
#include "model/name_cache.h"
#include "model/target.h"

#define NO_ADDRESS UINT64_MAX

/* A run of code.  Sections are sorted and do not overlap.  */
struct section
{
  uint64_t start, end;
  uint64_t file_offset; /* NO_ADDRESS if the bytes are not in the file.  */
  unsigned number;      /* Its place in the file's own table, from 1.  */
};

/* A section of data that may hold pointers to functions.  */
struct data_section
{
  uint64_t start, size, file_offset;
  bool has_relocations; /* Of the kind that include their values.  */
};

/* How a function's extent is known.  */
enum function_kind
{
  FUNCTION_DECLARED, /* A symbol of function type that has a size.  */
  FUNCTION_INFERRED, /* Any other label; it runs up to the next one.  */
  FUNCTION_STUB      /* Linker-made code, such as the PLT.  */
};

/* Functions are sorted, not empty, inside a section, and do not overlap.  */
struct function
{
  uint64_t start, end;
  const char *name; /* As in the symbol table: mangled.  */
  enum function_kind kind;
  uint32_t unit; /* Equal for the local symbols of one source file; 0 for
                    global symbols, or if unknown.  */
};

/* The addresses by which C libraries choose the range to profile.  Each is
   NO_ADDRESS if the program does not have it.  */
struct landmarks
{
  uint64_t entry;       /* The entry point.  */
  uint64_t base;        /* The lowest loaded address: __executable_start.  */
  uint64_t startup_end; /* eprol, with any number of underscores.  */
  uint64_t etext;       /* etext or, failing that, _etext or __etext.  */

  /* The ends of the last executable and the last read-only segment, or 0.
     Linkers may put etext at either.  */
  uint64_t code_end, read_only_end;
};

/* Not "@plt": gprofng drops a function of that name from its stacks.  */
#define UNNAMED_STUB "<plt>"

struct dynamic_symbol
{
  const char *name;
  uint64_t address;
  bool is_import;        /* It is a function of a shared library.  */
  bool is_export;        /* The program defines it.  */
  bool is_from_glibc;    /* Which includes the maths library.  */
  bool is_address_taken; /* By data, or by code that does not use the GOT.  */
};

/* A word of the global offset table, or of a function descriptor.  */
struct linked_word
{
  uint64_t address, value;
  bool is_ifunc; /* VALUE is a resolver, whose result the word will hold.  */
  const struct dynamic_symbol *import; /* What it will point to, or NULL.  */
};

/* What the linker left outside a program's code, and that is needed to follow
   its calls.  All of it is empty for a file that is not ELF.  */
struct linkage
{
  VECTOR (struct linked_word) words;      /* Sorted.  */
  VECTOR (struct dynamic_symbol) symbols; /* As in the file.  */
  uint64_t global_pointer;  /* What code adds its offsets to, or 0.  */
  uint32_t processor_flags; /* The ELF header's e_flags.  */
};

/* Which of an image's files has debug information.  */
enum line_source
{
  LINES_NONE,
  LINES_IN_PROGRAM,
  LINES_IN_SYMBOLS
};

struct image
{
  char *path;            /* As the user gave it.  */
  struct stat status;    /* Of that file, when it was opened.  */
  bool is_open;          /* Whether FD is set.  */
  int fd;                /* The file at PATH.  */
  atomic_int read_error; /* Where readers leave the errno of a failure.  */
  char *symbols_path;    /* The debug file or listing in use, or NULL.  */
  struct stat symbols_status;
  struct error *debug_problem; /* Why its debug link led nowhere, or NULL.  */
  enum line_source line_source;
  const char *mapped_program; /* What a linker's map is of, or NULL.  */
  bool lacks_statics;         /* That map leaves out static functions.  */

  struct target target;
  bool is_elf;
  bool has_libraries;  /* It is linked with shared ones.  */
  bool has_code;       /* False for a listing or a debug file on its own.  */
  bool is_inlined;     /* Its functions were inlined into another image.  */
  bool stripped;       /* No symbol table or DWARF: at most exported names.  */
  uint64_t identity;   /* Equal for equal builds with equal symbols.  */
  unsigned name_style; /* For demangle.  */
  char *build_id;      /* In lower-case hexadecimal, or NULL.  */
  struct landmarks landmarks;
  struct linkage linkage;
  VECTOR (struct section) sections;
  unsigned char **code; /* NULL, or the bytes of each; see image_keep_code.  */
  VECTOR (struct data_section) data_sections;
  uint64_t hooks_start, hooks_end; /* Of .init_array and .fini_array.  */
  VECTOR (struct function) functions;
  VECTOR (const char *) imports;    /* An ELF file's undefined symbols.  */
  VECTOR (const char *) unit_names; /* The file of each unit, from unit 1.  */
  struct arena arena; /* Has the names, and all that its program makes.  */
  bool *needs_file;   /* For each function; see image_qualifying_file.  */

  /* An optional index.  The addresses from the first function on are divided
     into as many blocks as there are functions.  */
  uint32_t *block_ranks; /* How many functions start before each block.  */
  unsigned block_bits;   /* The logarithm of a block's size.  */

  struct name_cache shown_names; /* See image_shown_names.  */
  pthread_mutex_t lock;    /* For what its program makes on first use.  */
  struct program *program; /* Its owner; NULL if it has only names.  */
};

/* A function, or the whole stretch between two functions.  */
struct span
{
  uint64_t start, end;
  const struct function *function; /* NULL between functions.  */
};

typedef VECTOR (struct span) span_list;

/* Give the zeroed IMAGE its PATH, and no landmarks.  */
void image_init (struct image *image, const char *path);
void image_deinit (struct image *image);

/* The names of IMAGE's symbols, which all its conversions share.  */
static inline struct name_cache *
image_shown_names (const struct image *image)
{
  return (struct name_cache *)&image->shown_names;
}

/* The lock is not recursive.  */
void image_lock (const struct image *image);
void image_unlock (const struct image *image);

/* Index the functions once they are complete, and find the static ones that
   share their name with a function of another file.  */
void image_finish (struct image *image);

/* Return the file that tells FUNCTION from its namesakes, or NULL if it has
   none.  */
const char *image_qualifying_file (const struct image *image,
                                   const struct function *function);

/* Fail if the file has changed since it was opened, or if a read failed.  */
struct error *image_check_unchanged (const struct image *image);

/* Take from READERS those who cannot read all of IMAGE's files.  */
void image_restrict_readers (const struct image *image, struct stat *readers);

/* Whether it stands for a whole program, unlike a debug file or a listing.  */
static inline bool
image_is_program (const struct image *image)
{
  return image->has_code || image->mapped_program;
}

/* Return the section or function that holds ADDRESS, or NULL.  */
const struct section *image_section_at (const struct image *image,
                                        uint64_t address);
const struct function *image_function_at (const struct image *image,
                                          uint64_t address);

/* Return the word of IMAGE's linkage that is at ADDRESS, or NULL.  */
static inline struct linked_word *
image_linked_word (const struct image *image, uint64_t address)
{
  struct linked_word *words = image->linkage.words.items;
  size_t count = image->linkage.words.count;
  if (!count || address < words[0].address
      || address > words[count - 1].address)
    return NULL;
  words += VECTOR_RANK (&image->linkage.words, address, address) - 1;
  return words->address == address ? words : NULL;
}

/* Return the span that holds ADDRESS.  A span without a function also stops
   at the edges of sections.  */
struct span image_span_at (const struct image *image, uint64_t address);

/* Fill the empty SPANS with all of IMAGE's code, in order.  */
void image_list_spans (const struct image *image, span_list *spans);

/* Fill the empty SYMBOLS with the distinct names of IMAGE's functions.  */
typedef VECTOR (const char *) symbol_list;
void image_list_symbols (const struct image *image, symbol_list *symbols);

/* Whether the image takes NAME from a library, or has a function so named.
   Each looks through a whole table.  */
bool image_imports (const struct image *image, const char *name);
const struct function *image_defines (const struct image *image,
                                      const char *name);

/* Read SIZE bytes at OFFSET in the file.  */
bool image_read (const struct image *image, uint64_t offset, void *buffer,
                 size_t size);

/* Read the SIZE bytes of code at ADDRESS.  Fail if they are not all in one
   section of the file.  */
bool image_read_code (const struct image *image, uint64_t address,
                      void *buffer, size_t size);

/* Read all the code now if there is little of it, so that no profile needs to.
   Each section's bytes are followed by PADDING zeros.  Return their size.  */
size_t image_keep_code (struct image *image, size_t padding);

/* Return a hash of the bytes of code, or 0 if there are none to read.  */
uint64_t image_hash_code (const struct image *image);

#endif
