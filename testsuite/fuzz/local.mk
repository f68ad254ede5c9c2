## SPDX-License-Identifier: GPL-3.0-or-later
## One line for each target.  Its seeds and findings are in corpus/NAME.
check_PROGRAMS += testsuite/fuzz/bsd
check_PROGRAMS += testsuite/fuzz/comparison
check_PROGRAMS += testsuite/fuzz/gnu
check_PROGRAMS += testsuite/fuzz/ktrace
check_PROGRAMS += testsuite/fuzz/ld_profile
check_PROGRAMS += testsuite/fuzz/line_tables
check_PROGRAMS += testsuite/fuzz/listing
check_PROGRAMS += testsuite/fuzz/old_bsd
check_PROGRAMS += testsuite/fuzz/pipeline
check_PROGRAMS += testsuite/fuzz/program
check_PROGRAMS += testsuite/fuzz/report
check_PROGRAMS += testsuite/fuzz/watcom
