/* Reports: a page that says how a run went. */
#ifndef HANNAN_REPORT_H
#define HANNAN_REPORT_H

#include <hannan/page.h>

#endif
