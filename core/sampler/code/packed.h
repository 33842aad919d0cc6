/* The symbols that Fedora and RHEL leave in a stripped file: another ELF file, packed with xz. */
#pragma once

#include "binary.h"

Elf *packed_symbols(const struct binary *binary); /* NULL if it has none; the caller ends it */
