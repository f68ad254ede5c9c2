libgpgmon_a_SOURCES += \
  src/input/bsd_layout.c \
  src/input/bsd_layout.h \
  src/input/foreign.c \
  src/input/foreign.h \
  src/input/gmon_bsd.c \
  src/input/gmon_gnu.c \
  src/input/gmon_old_bsd.c \
  src/input/hints.h \
  src/input/histogram.c \
  src/input/histogram.h \
  src/input/input.c \
  src/input/input.h \
  src/input/ktrace.c \
  src/input/ktrace_records.c \
  src/input/ktrace_records.h \
  src/input/ld_profile.c \
  src/input/profile_file.c \
  src/input/profile_file.h \
  src/input/reader.c \
  src/input/reader.h \
  src/input/watcom_clock.c \
  src/input/watcom_clock.h \
  src/input/watcom_smp.c
