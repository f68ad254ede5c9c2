/* SPDX-License-Identifier: GPL-3.0-or-later */
// Has long names with spaces and brackets, and destructors of one name.

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <vector>

struct shape
{
  virtual ~shape () = default;
};

int
main ()
{
  std::map<std::string, std::vector<std::unique_ptr<shape> > > shelves;
  std::vector<int> numbers;
  for (int i = 0; i < 30000; i++)
    {
      shelves[std::to_string (i % 999)].push_back (std::make_unique<shape> ());
      numbers.push_back (i * 7919 % 10007);
    }
  std::sort (numbers.begin (), numbers.end (),
             [] (int a, int b) { return a > b; });
  return 0;
}
