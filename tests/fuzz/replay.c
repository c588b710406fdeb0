/* Stands in for libFuzzer under any compiler: feeds a target each file, whole and cut short. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/bounds.h"
#include "common/text_file.h"
#include "tests/fuzz/fuzz.h"

enum {
    CUTS_PER_FILE = 200
};

/* An exact copy lets AddressSanitizer see a read past the end. */
static void feed(const char *bytes, size_t size)
{
    uint8_t *copy = malloc(size ? size : 1);
    if (!copy) {
        abort();
    }
    memcpy(copy, bytes, size);
    LLVMFuzzerTestOneInput(copy, size);
    free(copy);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("the corpus is empty\n", stderr);
        return EXIT_FAILURE;
    }
    for (int i = 1; i < argc; i++) {
        char *bytes = NULL;
        size_t size = 0;
        ft_error error;
        if (ft_read_file(argv[i], FT_MAX_SETTINGS_BYTES, &bytes, &size, &error) != 0) {
            fprintf(stderr, "%s\n", error.message);
            return EXIT_FAILURE;
        }
        for (size_t cut = 0; cut < size; cut += 1 + size / CUTS_PER_FILE) {
            feed(bytes, cut);
        }
        feed(bytes, size);
        free(bytes);
    }
    return EXIT_SUCCESS;
}
