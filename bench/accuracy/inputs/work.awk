# SPDX-License-Identifier: GPL-3.0-or-later
# A word index of a C file: fields, patterns, arrays and a recursive sort.
function swap(a, i, j,  t) { t = a[i]; a[i] = a[j]; a[j] = t }
function sort(a, low, high,  i, last) {
  if (low >= high) return
  swap(a, low, int((low + high) / 2))
  last = low
  for (i = low + 1; i <= high; i++) if (a[i] < a[low]) swap(a, ++last, i)
  swap(a, low, last)
  if (last - low < high - last) { sort(a, low, last - 1); sort(a, last + 1, high) }
  else { sort(a, last + 1, high); sort(a, low, last - 1) }
}
/^#[ \t]*(if|else|endif)/ { conditions++; next }
{
  gsub(/[^A-Za-z0-9_]+/, " ")
  for (i = 1; i <= NF; i++) if (length($i) > 2 && $i !~ /^[0-9]/) count[tolower($i)]++
}
END {
  for (word in count) { group = substr(word, length(word) - 1); words[group] = words[group] " " word }
  for (group in words) {
    n = split(words[group], list)
    sort(list, 1, n)
    for (i = 1; i <= n; i++) printf "%s %d\n", list[i], count[list[i]]
  }
  print conditions
}
