libgpgmon_a_SOURCES +=
