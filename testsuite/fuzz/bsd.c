/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "reader.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  return fuzz_reader (&bsd_format, data, size);
}
