#include "base/demangle.h"

#include <libiberty/demangle.h>

#include "base/util.h"

char *
demangle (const char *symbol)
{
  size_t length = strcspn (symbol, "@");
  AUTO_FREE char *stem = xstrndup (symbol, length);
  char *plain = cplus_demangle (stem, DMGL_PARAMS);
  return plain ? reconcat (plain, plain, symbol + length, NULL) : NULL;
}
