/* An interpreter keeps its frames in a linked list, apart from the stack. This copies the list at
 * the moment of the sample, and Lua interprets the bytes. No address in it is trusted. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { CHAIN_MOST_LINKS = 256, CHAIN_LARGEST_LINK = 128, CHAIN_BESIDE = 32 };
enum { CHAIN_LARGEST = CHAIN_BESIDE + CHAIN_MOST_LINKS * CHAIN_LARGEST_LINK };

struct chain {
  uint64_t root;   /* holds the address of the first link; 0 if there is no chain */
  int hop;         /* unless negative, the root leads to a record that has that address here */
  int next, size;  /* where a link has the next one's address, and how much of it is copied */
  uint64_t beside; /* the address of other bytes to copy with it, such as a lock's; or 0 */
};

/* Copies CHAIN_BESIDE bytes and then the links. Returns their size, or 0 if there is no root. */
size_t chain_copy(pid_t tid, const struct chain *chain, uint8_t copy[CHAIN_LARGEST]);
