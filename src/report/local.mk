## SPDX-License-Identifier: GPL-3.0-or-later
libgpgmon_a_SOURCES += \
  src/report/call_tree.c \
  src/report/call_tree.h \
  src/report/certainty.c \
  src/report/certainty.h \
  src/report/comparison.c \
  src/report/comparison.h \
  src/report/functions.c \
  src/report/functions.h \
  src/report/noise.c \
  src/report/noise.h \
  src/report/row_names.c \
  src/report/row_names.h \
  src/report/saved_table.c \
  src/report/saved_table.h \
  src/report/table.c \
  src/report/table.h \
  src/report/verdict.c \
  src/report/verdict.h \
  src/report/export/callgrind.c \
  src/report/export/comparison.c \
  src/report/export/comparison.h \
  src/report/export/export.c \
  src/report/export/export.h \
  src/report/export/folded.c \
  src/report/export/html.c \
  src/report/export/html_page.c \
  src/report/export/html_page.h \
  src/report/export/json.c \
  src/report/export/pprof.c \
  src/report/export/text.c

nodist_libgpgmon_a_SOURCES = src/report/export/pprof.pb-c.c
BUILT_SOURCES += src/report/export/pprof.pb-c.c
CLEANFILES += src/report/export/pprof.pb-c.c src/report/export/pprof.pb-c.h
EXTRA_DIST += src/report/export/pprof.proto

## So that a target such as bench works before the first "make all".
src/report/export/pprof.$(OBJEXT): src/report/export/pprof.pb-c.c

src/report/export/pprof.pb-c.c: src/report/export/pprof.proto
	$(AM_V_GEN)$(MKDIR_P) src/report/export && $(PROTOC) --c_out=src/report/export \
	  --proto_path=$(srcdir)/src/report/export $(srcdir)/src/report/export/pprof.proto

## These become the table html_assets, which ends with a null name.
html_assets = \
  src/report/html/address.js \
  src/report/html/cells.js \
  src/report/html/certainty.js \
  src/report/html/columns.js \
  src/report/html/common.js \
  src/report/html/compare.html \
  src/report/html/compare.js \
  src/report/html/comparison.js \
  src/report/html/details.js \
  src/report/html/figures.js \
  src/report/html/files.js \
  src/report/html/flame.js \
  src/report/html/flows.js \
  src/report/html/format.js \
  src/report/html/head.html \
  src/report/html/header.html \
  src/report/html/names.js \
  src/report/html/overview.css \
  src/report/html/overview.html \
  src/report/html/overview.js \
  src/report/html/profile.css \
  src/report/html/profile.html \
  src/report/html/profile.js \
  src/report/html/series.js \
  src/report/html/stacks.js \
  src/report/html/style.css \
  src/report/html/table.js

nodist_libgpgmon_a_SOURCES += src/report/export/html_assets.c
CLEANFILES += src/report/export/html_assets.c
EXTRA_DIST += $(html_assets) src/report/html/.eslintrc.json \
  src/report/html/package.json

src/report/export/html_assets.c: $(html_assets)
	$(AM_V_GEN)$(MKDIR_P) src/report/export && { \
	  echo '#include "report/export/html_page.h"'; \
	  echo 'const struct html_asset html_assets[] = {'; \
	  for file in $(html_assets); do \
	    echo "{ \"$$(basename $$file)\","; \
	    od -An -v -to1 $(srcdir)/$$file | sed 's/ /\\/g; s/.*/"&"/'; \
	    echo '},'; \
	  done; \
	  echo '{ NULL, NULL } };'; \
	} >$@.tmp && mv $@.tmp $@
