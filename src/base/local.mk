libgpgmon_a_SOURCES += \
  src/base/apportion.h \
  src/base/bytebuf.h \
  src/base/cleanup.h \
  src/base/cursor.h \
  src/base/demangle.c \
  src/base/demangle.h \
  src/base/dwarf.h \
  src/base/error.c \
  src/base/error.h \
  src/base/file.c \
  src/base/file.h \
  src/base/gzip.c \
  src/base/gzip.h \
  src/base/path.c \
  src/base/path.h \
  src/base/sort.c \
  src/base/sort.h \
  src/base/staging.c \
  src/base/staging.h \
  src/base/text.c \
  src/base/text.h \
  src/base/util.c \
  src/base/util.h \
  src/base/vector.h
