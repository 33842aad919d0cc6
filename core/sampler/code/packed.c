#include "packed.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGEST = 256 << 20 };

/* libdw unpacks without a limit, so this first adds up the sizes in the heads of LZMA2's chunks,
 * which the decoder cannot exceed. */
static bool packed_is_small(const uint8_t *bytes, size_t size) {
  enum { STREAM_HEAD = 12, CHUNK_HEAD = 6, COMPRESSED = 0x80, WITH_PROPERTIES = 0xc0 };
  if (size < STREAM_HEAD || memcmp(bytes, "\3757zXZ", 6) != 0) return false;
  size_t check = bytes[7] & 15 ? 4U << ((bytes[7] & 15) - 1) / 3 : 0, at = STREAM_HEAD, total = 0;
  while (at < size && bytes[at]) { /* a block */
    at += 4 * ((size_t)bytes[at] + 1);
    while (at + CHUNK_HEAD < size && bytes[at] && total <= LARGEST) {
      const uint8_t *head = bytes + at;
      size_t unpacked = (head[1] << 8 | head[2]) + 1, packed = (head[3] << 8 | head[4]) + 1;
      total += *head < COMPRESSED ? unpacked : unpacked + ((size_t)(*head & 0x1f) << 16);
      at += *head < COMPRESSED ? 3 + unpacked : 5 + (*head >= WITH_PROPERTIES) + packed;
    }
    at = (at + 4) / 4 * 4 + check;
  }
  return at < size && total <= LARGEST;
}

Elf *packed_symbols(const struct binary *binary) {
  Elf_Data *data = elf_getdata(binary_section(binary->elf, ".gnu_debugdata"), NULL);
  if (!data || !data->d_buf || !packed_is_small(data->d_buf, data->d_size)) return NULL;
  int fd = memfd_create("symbols", MFD_CLOEXEC);
  if (fd < 0) return NULL;
  bool is_written = write(fd, data->d_buf, data->d_size) == (ssize_t)data->d_size;
  Elf *elf = is_written ? dwelf_elf_begin(fd) : NULL;
  close(fd);
  return elf;
}
