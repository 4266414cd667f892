/* The commands. Each gets the arguments from its own name on. main() prints the error, and exits
 * with status 2 for HN_BAD_OPTION and 1 for any other failure. */
#ifndef HANNAN_CLI_COMMANDS_H
#define HANNAN_CLI_COMMANDS_H

#include <hannan/base.h>

hn_status combine_command(int argc, char **argv, hn_error *error);
hn_status learn_command(int argc, char **argv, hn_error *error);
hn_status simulate_command(int argc, char **argv, hn_error *error);

hn_status tune_command(int argc, char **argv, hn_error *error);
#endif
