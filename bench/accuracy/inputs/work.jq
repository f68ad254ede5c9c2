# SPDX-License-Identifier: GPL-3.0-or-later
# Building, printing, parsing, walking and grouping nested values.
def tree(d): if d == 0 then d else { left: tree(d - 1), right: [tree(d - 1)], name: "n\(d)" } end;
[range(4) | tree(10) | tojson | fromjson | [paths | map(tostring) | join("/")]]
| flatten | group_by(length) | map({ key: .[0], value: (unique | length) }) | from_entries | length
