check_PROGRAMS += testsuite/unit/test_base
check_PROGRAMS += testsuite/unit/test_synth

EXTRA_DIST += testsuite/run.py testsuite/unit/check.h testsuite/cli testsuite/lib

check-local: $(check_PROGRAMS) $(bin_PROGRAMS)
	./run-tests

.PHONY: test-programs
test-programs: all
	$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS)
