/* The supervisor: a tiny process that starts commands for the host, times them and stops them.
 *
 * It is a process of its own because peak memory survives exec (a child of the Lua host would
 * report the host's), and because it can still stop the tree after the host was killed.
 * It runs one command at a time, and any number in turn. order.h has the protocol. */
#pragma once

int supervisor_main(void);
