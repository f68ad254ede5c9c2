## SPDX-License-Identifier: GPL-3.0-or-later
libgpgmon_a_SOURCES += \
  src/input/gmon_bsd.c \
  src/input/gmon_gnu.c \
  src/input/hints.h \
  src/input/input.c \
  src/input/input.h \
  src/input/ktrace.c \
  src/input/ld_profile.c \
  src/input/reader.c \
  src/input/reader.h \
  src/input/report.c \
  src/input/report_check.c \
  src/input/report_line.c \
  src/input/report_line.h \
  src/input/report_record.c \
  src/input/report_table.c \
  src/input/report_table.h \
  src/input/watcom_smp.c
