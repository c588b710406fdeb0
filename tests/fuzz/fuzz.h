/* The entry that libFuzzer, or the corpus replay, calls with each input. It returns 0. */
#ifndef FRAGTUNE_TESTS_FUZZ_H
#define FRAGTUNE_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
