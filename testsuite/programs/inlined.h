#include <vector>

extern volatile unsigned sink, rounds;

struct Counter
{
  unsigned count (unsigned limit);
};

inline unsigned
mix (unsigned value)
{
  return (value ^ sink) * 31 + sink;
}
