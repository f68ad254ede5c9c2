/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A quick hash of 64 bits, for telling contents apart.  */

#ifndef GP_GMON_BASE_HASH_H
#define GP_GMON_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

/* Return the hash of what SEED stands for, followed by BYTES.  */
uint64_t hash_bytes (uint64_t seed, const void *bytes, size_t size);

/* The hash in the names of stored files and functions, which must never
   change.  */
uint32_t stable_hash (const char *name);

#endif
