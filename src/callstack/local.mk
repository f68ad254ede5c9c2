libgpgmon_a_SOURCES += \
  src/callstack/adjacency.c \
  src/callstack/adjacency.h \
  src/callstack/attribute.c \
  src/callstack/attribute.h \
  src/callstack/call_sites.c \
  src/callstack/call_sites.h \
  src/callstack/cycles.c \
  src/callstack/cycles.h \
  src/callstack/entry_path.c \
  src/callstack/entry_path.h \
  src/callstack/flow_to_stacks.c \
  src/callstack/flow_to_stacks.h \
  src/callstack/graph.c \
  src/callstack/graph.h \
  src/callstack/main_loop.c \
  src/callstack/main_loop.h \
  src/callstack/paths.c \
  src/callstack/paths.h \
  src/callstack/ran_functions.c \
  src/callstack/ran_functions.h \
  src/callstack/routes.c \
  src/callstack/routes.h \
  src/callstack/split_functions.c \
  src/callstack/split_functions.h \
  src/callstack/synth.c \
  src/callstack/synth.h
