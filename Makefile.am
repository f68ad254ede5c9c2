## SPDX-License-Identifier: GPL-3.0-or-later
## Each folder lists its own files in local.mk.

AM_CPPFLAGS = -include config.h -iquote $(srcdir)/src -iquote src $(DEPS_CPPFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra

bin_PROGRAMS =
check_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = .ci .clang-format .clang-tidy .gitignore examples scripts \
  debian/changelog debian/control debian/copyright debian/rules debian/source

## These folders go into the tarball whole, less what a build leaves in them.
whole_folders = bench doc testsuite
build_products = $(check_PROGRAMS) $(EXTRA_PROGRAMS) $(WORKLOADS) $(ACCURACY_DIR) \
  bench/scratch '*.o' '*~' .deps .dirstamp __pycache__

dist-hook:
	printf '%s\n' $(build_products) \
	  | tar -c -C $(srcdir) --exclude-from=- $(whole_folders) \
	  | tar -x -C $(distdir) --skip-old-files --no-same-owner

## Everything below main, so that the tests can link it too.
noinst_LIBRARIES = libgpgmon.a
libgpgmon_a_SOURCES =
LDADD = libgpgmon.a
ARFLAGS = cr

include src/base/local.mk
include src/model/local.mk
include src/program/local.mk
include src/input/local.mk
include src/match/local.mk
include src/callstack/local.mk
include src/experiment/local.mk
include src/report/local.mk
include src/convert/local.mk
include src/batch/local.mk
include src/cli/local.mk
include testsuite/local.mk
include testsuite/fuzz/local.mk
include bench/local.mk
include bench/accuracy/local.mk
include doc/local.mk
