## SPDX-License-Identifier: GPL-3.0-or-later
libgpgmon_a_SOURCES += \
  src/model/demangle.c \
  src/model/demangle.h \
  src/model/image.c \
  src/model/image.h \
  src/model/line_table.c \
  src/model/line_table.h \
  src/model/moments.h \
  src/model/name_cache.c \
  src/model/name_cache.h \
  src/model/name_image.c \
  src/model/name_image.h \
  src/model/note.c \
  src/model/note.h \
  src/model/profile.c \
  src/model/profile.h \
  src/model/recording.c \
  src/model/recording.h \
  src/model/report.h \
  src/model/short_name.c \
  src/model/short_name.h \
  src/model/target.c \
  src/model/target.h \
  src/model/trace.h \
  src/model/uid_table.c \
  src/model/uid_table.h
