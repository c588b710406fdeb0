/* sample_profile OUT.db [FIELD=NUMBER]...: writes the profile of a sample_shape. */
#include <stdio.h>
#include <string.h>

#include "analyzer/merge/graph_save.h"
#include "tests/unit/sample_graph.h"

static double field(char **words, const char *name)
{
    size_t length = strlen(name);
    for (; *words; words++) {
        if (strncmp(*words, name, length) == 0 && (*words)[length] == '=') {
            return strtod(*words + length + 1, NULL);
        }
    }
    return 0;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: sample_profile OUT.db [FIELD=NUMBER]...\n", stderr);
        return 2;
    }
    const sample_shape shape = {.ranks = (uint32_t)field(argv, "ranks"),
                                .loaded_ranks = (uint32_t)field(argv, "loaded_ranks"),
                                .phases = (uint32_t)field(argv, "phases"),
                                .fragments = (uint32_t)field(argv, "fragments"),
                                .width = (uint32_t)field(argv, "width"),
                                .duration_s = field(argv, "duration_s"),
                                .spread = field(argv, "spread"),
                                .input_bytes = (uint64_t)field(argv, "input_bytes"),
                                .output_bytes = (uint64_t)field(argv, "output_bytes"),
                                .pinned = field(argv, "pinned") != 0};
    ft_error error;
    ft_graph graph;
    bool failed = sample_graph_start(&shape, &graph, &error) != 0 ||
                  ft_graph_finish(&graph, &error) != 0 ||
                  ft_graph_save(&graph, NULL, argv[1], &error) != 0;
    if (failed) {
        fprintf(stderr, "sample_profile: %s\n", error.message);
    }
    ft_graph_free(&graph);
    return failed;
}
