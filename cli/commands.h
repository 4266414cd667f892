/* The commands. Each gets the arguments from its own name on. main() prints the error, and exits
 * with status 2 for HN_BAD_OPTION and 1 for any other failure. */
#ifndef HANNAN_CLI_COMMANDS_H
#define HANNAN_CLI_COMMANDS_H

#include <hannan/base.h>

#endif
