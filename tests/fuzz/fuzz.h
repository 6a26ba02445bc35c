// What the harnesses share. They are built for libFuzzer, or with replay.c for any compiler.
#ifndef FUZZ_H
#define FUZZ_H

#include <oido.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

#ifdef __cplusplus
}
#endif

#define MOST_COMPANIONS 8
#define REQUIRE(holds) ((holds) ? (void)0 : (fprintf(stderr, "not so: %s\n", #holds), abort()))

typedef struct {
  uint8_t *data;
  size_t size;
} file;

// Of exactly this size, so that the sanitizer sees a read past its end.
static inline file allocate_file(size_t size) {
  file made = {NULL, size};
  REQUIRE(!posix_memalign((void **)&made.data, 16, size));
  return made;
}

static inline file read_file(const char *path) {
  FILE *stream = fopen(path, "rb");
  REQUIRE(stream && !fseek(stream, 0, SEEK_END));
  file contents = allocate_file((size_t)ftell(stream));
  rewind(stream);
  REQUIRE(fread(contents.data, 1, contents.size, stream) == contents.size);
  fclose(stream);
  return contents;
}

// Sound files to use beside an input: "model-0", "grammar-0" and so on, in $FUZZ_COMPANIONS.
static inline size_t read_companions(const char *kind, file files[MOST_COMPANIONS]) {
  char path[4096];
  size_t count = 0;
  for (; count < MOST_COMPANIONS; count++) {
    snprintf(path, sizeof path, "%s/%s-%zu", getenv("FUZZ_COMPANIONS"), kind, count);
    if (access(path, R_OK)) break;
    files[count] = read_file(path);
  }
  return count;
}

static inline void on_hang(int signal_number) { REQUIRE(signal_number != SIGVTALRM); }

// In processor time, as libFuzzer's own limit would run out on a busy machine.
static inline void limit_time(void) {
  const struct itimerval limit = {{0, 0}, {20, 0}};
  signal(SIGVTALRM, on_hang);
  setitimer(ITIMER_VIRTUAL, &limit, NULL);
}

#endif
