## SPDX-License-Identifier: GPL-3.0-or-later
check_PROGRAMS += testsuite/unit/list_code
check_PROGRAMS += testsuite/unit/test_base
check_PROGRAMS += testsuite/unit/test_branches
check_PROGRAMS += testsuite/unit/test_cycles
check_PROGRAMS += testsuite/unit/test_demangle
check_PROGRAMS += testsuite/unit/test_forks
check_PROGRAMS += testsuite/unit/test_input_bsd
check_PROGRAMS += testsuite/unit/test_input_gnu
check_PROGRAMS += testsuite/unit/test_input_watcom
check_PROGRAMS += testsuite/unit/test_noise
check_PROGRAMS += testsuite/unit/test_series
check_PROGRAMS += testsuite/unit/test_symbols
check_PROGRAMS += testsuite/unit/test_synth

check-local: $(check_PROGRAMS) $(bin_PROGRAMS)
	./run-tests

.PHONY: test-programs
test-programs: all
	$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS)
