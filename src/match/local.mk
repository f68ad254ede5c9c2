## SPDX-License-Identifier: GPL-3.0-or-later
libgpgmon_a_SOURCES += \
  src/match/callees.c \
  src/match/callees.h \
  src/match/fit.c \
  src/match/fit.h \
  src/match/match.c \
  src/match/match.h \
  src/match/runtime.c \
  src/match/runtime.h \
  src/match/search.c \
  src/match/search.h \
  src/match/trace_modules.c \
  src/match/trace_modules.h
