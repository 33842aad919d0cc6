#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Makes room for one more item. `array` is the address of the pointer to the items. The capacity
 * is the next power of two, so it needs no field. */
static inline bool array_grow(void *array, size_t count, size_t item_size) {
  if (count & (count - 1)) return true;
  void *items;
  memcpy(&items, array, sizeof items);
  if (!(items = realloc(items, (count ? 2 * count : 1) * item_size))) return false;
  memcpy(array, &items, sizeof items);
  return true;
}
