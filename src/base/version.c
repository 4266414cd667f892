#include <hannan/base.h>

const char *hn_version(void) { return HN_VERSION; }
