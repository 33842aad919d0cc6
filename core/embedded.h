/* The files of lua/ and collectors/, compiled in by tools/embed.lua. */
#pragma once

#include <stddef.h>

struct embedded_file {
  const char *path;
  const unsigned char *text;
  size_t size;
};

/* Ends with a NULL path. */
extern const struct embedded_file embedded_files[];
