libgpgmon_a_SOURCES += \
  src/convert/assembly.c \
  src/convert/assembly.h \
  src/convert/callees.c \
  src/convert/callees.h \
  src/convert/context.c \
  src/convert/context.h \
  src/convert/convert.c \
  src/convert/convert.h \
  src/convert/destination.c \
  src/convert/destination.h \
  src/convert/exports.c \
  src/convert/exports.h \
  src/convert/facts.c \
  src/convert/facts.h \
  src/convert/forks.c \
  src/convert/forks.h \
  src/convert/images.c \
  src/convert/images.h \
  src/convert/info.c \
  src/convert/info.h \
  src/convert/match.c \
  src/convert/match.h \
  src/convert/operands.c \
  src/convert/operands.h
