libgpgmon_a_SOURCES += \
  src/callstack/activity.c \
  src/callstack/activity.h \
  src/callstack/adjacency.c \
  src/callstack/adjacency.h \
  src/callstack/attribute.c \
  src/callstack/attribute.h \
  src/callstack/call_sites.c \
  src/callstack/call_sites.h \
  src/callstack/cycles.c \
  src/callstack/cycles.h \
  src/callstack/graph.c \
  src/callstack/graph.h \
  src/callstack/hub.c \
  src/callstack/hub.h \
  src/callstack/network.c \
  src/callstack/network.h \
  src/callstack/parts.c \
  src/callstack/parts.h \
  src/callstack/paths.c \
  src/callstack/paths.h \
  src/callstack/routes.c \
  src/callstack/routes.h \
  src/callstack/synth.c \
  src/callstack/synth.h \
  src/callstack/trunk.c \
  src/callstack/trunk.h
