#!/bin/sh
# SPDX-License-Identifier: GPL-3.0-or-later
# Functions, arithmetic, patterns and eval, with no other process.
fib () {
  if [ "$1" -lt 2 ]; then
    sum=$((sum + $1))
  else
    fib $(($1 - 1))
    fib $(($1 - 2))
  fi
}
classify () {
  for path; do
    case ${path##*/} in
      *[0-4].c) sources="$sources ${path%.c}.o" ;;
      *.c) eval "seen_${#path}=\$((\${seen_${#path}:-0} + 1))" ;;
    esac
  done
}
sum=0 seed=1 round=0
while [ $((round += 1)) -le 1800 ]; do
  fib 8
  sources=
  set --
  while [ $# -lt 60 ]; do
    seed=$((seed * 16807 % 2147483647))
    set -- "$@" "src/part$((seed % 7))/file$seed.c"
  done
  classify "$@"
  printf '%s %s\n' "$sum" "$sources"
done
