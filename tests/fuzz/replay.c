// Stands in for libFuzzer, with the same damage on every run: replay ROUNDS FILE...
// Prints how often the engine ran for each file: on it as it is, and on its damaged copies.
#include "fuzz.h"

extern unsigned accepted;

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room) {
  (void)room;
  if (size) data[(size_t)rand() % size] = (uint8_t)rand();
  return size;
}

int main(int count, char **arguments) {
  LLVMFuzzerInitialize(&count, &arguments);
  for (int i = 2; i < count; i++) {
    file seed = read_file(arguments[i]), copy = allocate_file(2 * seed.size);
    accepted = 0;
    LLVMFuzzerTestOneInput(seed.data, seed.size);
    unsigned whole = accepted;
    for (int round = 0; round < atoi(arguments[1]); round++) {
      memcpy(copy.data, seed.data, seed.size);
      size_t size = LLVMFuzzerCustomMutator(copy.data, seed.size, copy.size, (unsigned)rand());
      LLVMFuzzerTestOneInput(copy.data, size);
    }
    printf("%u %u\n", whole, accepted - whole);
    free(seed.data);
    free(copy.data);
  }
  return 0;
}
