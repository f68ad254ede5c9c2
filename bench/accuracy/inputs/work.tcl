# SPDX-License-Identifier: GPL-3.0-or-later
# Procedures, lists, dictionaries, substitution and errors.
proc fib {n} { if {$n < 2} { return $n }; expr {[fib [expr {$n - 1}]] + [fib [expr {$n - 2}]]} }
proc tree {d} { if {$d == 0} { return leaf }; incr d -1; list [tree $d] n$d [tree $d] }
set seed 1
set sum 0
for {set round 0} {$round < 150} {incr round} {
  for {set i 0} {$i < 30} {incr i} { incr sum [fib 8] }
  set numbers {}
  for {set i 0} {$i < 2000} {incr i} { lappend numbers [set seed [expr {$seed * 16807 % 2147483647}]] }
  set seen [dict create]
  foreach x [lreverse $numbers] { dict incr seen [string range [format %x $x] 0 1] }
  incr sum [llength [split [string map {a A b B} [join $seen " "]]]]
  incr sum [string length [tree 8]]
  for {set i 0} {$i < 200} {incr i} {
    if {[catch {eval "if {$i % 3} { error e$i } else { expr {$i * $round} }"}]} { incr sum }
  }
}
puts $sum
