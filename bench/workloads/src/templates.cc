/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <algorithm>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <regex>
using nlohmann::json;
static json
make (int d, unsigned &s)
{
  s = s * 1103515245 + 12345;
  if (!d)
    return s & 256 ? json ("user" + std::to_string (s % 999) + "@example.org")
                   : json (s / 7.0);
  json j;
  for (int i = 0; i < 4; i++)
    if (d & 1)
      j.push_back (make (d - 1, s));
    else
      j["k" + std::to_string (i)] = make (d - 1, s);
  return j;
}
int
main (int argc, char **argv)
{
  unsigned s = 1;
  std::map<std::string, int> seen;
  for (int r = argc > 1 ? atoi (argv[1]) : 1; r--;)
    {
      std::string t = make (5, s).dump ();
      json j = json::from_cbor (json::to_cbor (json::parse (t)));
      std::regex re ("([a-z]+[0-9]+)@([a-z]+)\\.(org|com)");
      for (std::sregex_iterator i (t.begin (), t.end (), re), e; i != e; ++i)
        seen[(*i)[1]]++;
      std::vector<std::pair<std::string, int> > v (seen.begin (), seen.end ());
      std::sort (v.begin (), v.end (),
                 [] (auto &a, auto &b) { return a.second > b.second; });
      s += j.flatten ().size () + v.size ();
    }
  std::cout << s << "\n";
}
