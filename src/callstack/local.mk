libgpgmon_a_SOURCES += \
  src/callstack/activity.c \
  src/callstack/activity.h \
  src/callstack/attribute.c \
  src/callstack/attribute.h \
  src/callstack/call_sites.c \
  src/callstack/call_sites.h \
  src/callstack/callers.c \
  src/callstack/callers.h \
  src/callstack/cycles.c \
  src/callstack/cycles.h \
  src/callstack/graph.c \
  src/callstack/graph.h \
  src/callstack/network.c \
  src/callstack/network.h \
  src/callstack/parts.c \
  src/callstack/parts.h \
  src/callstack/synth.c \
  src/callstack/synth.h
