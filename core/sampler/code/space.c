#include "space.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "../../array.h"
#include "image.h"

#define DELETED " (deleted)"

/* Files stay open until their code is named at the end, and deleted ones are kept in memory. Both
 * need a limit. */
enum { MOST_OPEN_FILES = 256, MOST_COPIED = 256 << 20 };

static void space_free(struct mapping *mappings, size_t count) {
  for (size_t i = 0; i < count; i++) free(mappings[i].path);
  free(mappings);
}

void space_close(struct space *space) {
  space_free(space->mappings, space->count);
  *space = (struct space){0};
}

static int space_compare(const void *key, const void *item) {
  uint64_t address = *(const uint64_t *)key;
  const struct mapping *mapping = item;
  return address < mapping->start ? -1 : address >= mapping->end;
}

static struct mapping *space_find(const struct space *space, uint64_t address) {
  if (!space->mappings) return NULL;
  return bsearch(&address, space->mappings, space->count, sizeof *space->mappings, space_compare);
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE PATH". `head` is the last that began a file. */
static bool space_parse(char *line, struct mapping *mapping, struct mapping *head) {
  char *at = strchr(line, ' ');
  if (!at || strlen(at) < 6) return false;
  bool is_code = at[3] == 'x';
  *mapping = (struct mapping){.start = strtoull(line, &line, 16)};
  mapping->end = strtoull(line + 1, NULL, 16);
  mapping->offset = strtoull(at + 5, &at, 16);
  unsigned major = strtoul(at, &at, 16), minor = strtoul(at + 1, &at, 16);
  mapping->device = makedev(major, minor);
  mapping->inode = strtoull(at, &at, 10);
  if (mapping->offset == 0 && mapping->inode) *head = *mapping;
  if (!is_code) return false;
  if (head->inode == mapping->inode && head->device == mapping->device) mapping->base = head->start;
  at += strspn(at, " ");
  return (mapping->path = strndup(at, strcspn(at, "\n"))) != NULL;
}

/* Keeps what it knew if the process has ended, or runs another program by now. */
static bool space_read(struct space *space, uint64_t program) {
  char path[64], *line = NULL;
  size_t size = 0, count = 0;
  struct mapping *mappings = NULL, mapping, head = {0};
  snprintf(path, sizeof path, "/proc/%d/maps", space->tid);
  FILE *file = fopen(path, "re");
  while (file && getline(&line, &size, file) > 0 && array_grow(&mappings, count, sizeof mapping)) {
    if (space_parse(line, &mapping, &head)) mappings[count++] = mapping;
  }
  if (file) fclose(file);
  free(line);
  space->read = space->moment;
  struct task task = {.pid = space->pid, .tid = space->tid, .files = {-1}};
  struct task_stat stat;
  if (count == 0 || !task_stat(&task, &stat) || stat.program != program) {
    space_free(mappings, count);
    return false;
  }
  for (size_t i = 0; i < count; i++) {
    struct mapping *now = &mappings[i];
    const struct mapping *old = program == space->program ? space_find(space, now->start) : NULL;
    bool same = old && old->inode == now->inode && old->device == now->device &&
                (!now->inode || old->start - old->offset == now->start - now->offset);
    if (same) now->binary = old->binary;
    /* Where one library has replaced another, this moment may have seen either. */
    now->confirmed = old && !same ? -space->moment : space->moment;
  }
  space_free(space->mappings, space->count);
  space->mappings = mappings;
  space->count = count;
  if (program != space->program) space->machine = space->generated = NULL;
  space->program = program;
  return true;
}

bool space_prepare(struct space *space, const struct task *task, uint64_t program, int64_t moment) {
  space->pid = task->pid;
  space->tid = task->tid;
  space->moment = moment;
  return (space->count > 0 && program == space->program) || space_read(space, program);
}

/* This is much cheaper than reading the maps. It notices a dlclose, and a dlopen at the same
 * address. */
static bool space_still_has(const struct space *space, const struct mapping *mapping) {
  char link[96], path[PATH_MAX];
  snprintf(link, sizeof link, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, space->tid, mapping->start,
           mapping->end);
  ssize_t size = readlink(link, path, sizeof path);
  return size == (ssize_t)strlen(mapping->path) && memcmp(path, mapping->path, size) == 0;
}

/* On an overlay, the maps give another device and inode than the file does. */
static bool space_is_file_of(const struct mapping *mapping, const struct stat *file, bool deleted) {
  return file->st_ino == mapping->inode || (!deleted && file->st_dev != mapping->device);
}

static int space_open_file(const struct space *space, const struct mapping *mapping, bool deleted,
                           struct stat *file) {
  char paths[4][PATH_MAX + 32];
  snprintf(paths[0], sizeof *paths, "/proc/%d/root%s", space->tid, mapping->path);
  snprintf(paths[1], sizeof *paths, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, space->tid,
           mapping->start, mapping->end); /* only for root */
  snprintf(paths[2], sizeof *paths, "/proc/%d/exe", space->tid);
  snprintf(paths[3], sizeof *paths, "%s", mapping->path); /* the process may have ended */
  for (int i = 0; i < 4; i++) {
    int fd = binary_open_file(paths[i], file);
    if (fd >= 0 && space_is_file_of(mapping, file, deleted || i > 0)) return fd;
    if (fd >= 0) close(fd);
  }
  for (int each = 0; deleted && each < MOST_OPEN_FILES; each++) { /* it may still have it open */
    snprintf(paths[0], sizeof *paths, "/proc/%d/fd/%d", space->tid, each);
    if (stat(paths[0], file) || file->st_ino != mapping->inode || file->st_dev != mapping->device)
      continue;
    return binary_open_file(paths[0], file);
  }
  return -1;
}

static struct binary *space_open_binary(struct space *space, struct sites *sites,
                                        const struct mapping *mapping) {
  char path[PATH_MAX];
  size_t size = snprintf(path, sizeof path, "%s", mapping->path), mark = strlen(DELETED);
  bool deleted = size > mark && size < sizeof path && strcmp(path + size - mark, DELETED) == 0;
  if (deleted) path[size - mark] = '\0';
  struct stat file;
  int fd = space_open_file(space, mapping, deleted, &file);
  for (struct binary *each = sites->binaries; each; each = each->next) {
    bool same = fd < 0 ? each->fd < 0 && each->file.st_ino == mapping->inode &&
                             strcmp(each->path, path) == 0
                       : each->fd >= 0 && each->file.st_ino == file.st_ino &&
                             each->file.st_dev == file.st_dev && binary_is_unchanged(each);
    if (!same) continue;
    if (fd >= 0) close(fd);
    return each;
  }
  if (fd >= 0 && sites->open_files >= MOST_OPEN_FILES) {
    close(fd);
    fd = -1;
  }
  bool copies = fd < 0 && mapping->base && sites->copied < MOST_COPIED;
  char *image = copies ? image_read(space->tid, mapping->base, &size) : NULL;
  if (image) sites->copied += size;
  struct binary *binary = image ? binary_open_memory(path, image, size) : binary_open(path, fd);
  if (binary && fd < 0) binary->file.st_ino = mapping->inode;
  snprintf(path, sizeof path, "/proc/%d/root", space->tid);
  if (binary && binary_seek_debug_file(binary, path)) sites->open_files++;
  return sites_adopt(sites, binary);
}

static bool space_is_generated(const struct space *space, const struct mapping *mapping) {
  static const char *const prefixes[] = {"/memfd:", "/dev/zero", "/anon_hugepage", "/SYSV"};
  char magic[SELFMAG];
  if (strncmp(mapping->path, *prefixes, strlen(*prefixes)) == 0 && mapping->base &&
      remote_read_all(space->tid, mapping->base, magic, SELFMAG) &&
      memcmp(magic, ELFMAG, SELFMAG) == 0) {
    return false; /* a launcher has unpacked a program into it */
  }
  for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
    if (strncmp(mapping->path, prefixes[i], strlen(prefixes[i])) == 0) return true;
  }
  return mapping->path[0] != '/';
}

static struct binary *space_binary(struct space *space, struct sites *sites,
                                   const struct mapping *mapping) {
  if (strcmp(mapping->path, "[vdso]") == 0) {
    if (!sites->vdso) sites->vdso = sites_adopt(sites, binary_open_vdso());
    return sites->vdso;
  }
  if (!space_is_generated(space, mapping)) return space_open_binary(space, sites, mapping);
  if (!space->generated) space->generated = sites_adopt(sites, binary_open("[jit]", -1));
  if (space->generated) space->generated->pid = space->pid;
  return space->generated;
}

struct site *space_site(struct space *space, struct sites *sites, uint64_t address, bool is_return,
                        bool sure) {
  struct mapping *mapping = space_find(space, address - is_return);
  if (space->read != space->moment) {
    bool doubtful = mapping && mapping->inode && mapping->confirmed != space->moment;
    if (doubtful && space_still_has(space, mapping)) {
      mapping->confirmed = space->moment;
    } else if (doubtful || (!mapping && sure)) {
      space_read(space, space->program);
      mapping = space_find(space, address - is_return);
    }
  }
  if (!mapping || mapping->confirmed == -space->moment) return NULL;
  space->opened += !mapping->binary;
  if (!mapping->binary) mapping->binary = space_binary(space, sites, mapping);
  struct binary *binary = mapping->binary;
  if (!binary) return NULL;
  if (!binary->pid) {
    uint64_t offset = address - is_return - mapping->start + mapping->offset;
    address = binary_address(binary, offset, &address) ? address + is_return : 0;
  }
  return sites_get(sites, binary, address, is_return, space->tid);
}
