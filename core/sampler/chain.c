#include "chain.h"

#include <string.h>

#include "remote.h"

size_t chain_copy(pid_t tid, const struct chain *chain, uint8_t copy[CHAIN_LARGEST]) {
  uint64_t link;
  if (!chain->root || !remote_read_all(tid, chain->root, &link, sizeof link)) return 0;
  if (chain->hop >= 0 && !remote_read_all(tid, link + chain->hop, &link, sizeof link)) return 0;
  uint8_t *end = copy + CHAIN_BESIDE;
  memset(copy, 0, CHAIN_BESIDE);
  if (chain->beside) remote_read_all(tid, chain->beside, copy, CHAIN_BESIDE);
  for (int count = 0; link && count < CHAIN_MOST_LINKS; count++, end += chain->size) {
    if (!remote_read_all(tid, link, end, chain->size)) break;
    memcpy(&link, end + chain->next, sizeof link);
  }
  return end - copy;
}
