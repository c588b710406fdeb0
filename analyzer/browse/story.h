/* One fragment's story: where it came from, what it read, and why it started no sooner. */
#ifndef FRAGTUNE_ANALYZER_BROWSE_STORY_H
#define FRAGTUNE_ANALYZER_BROWSE_STORY_H

#include "analyzer/browse/stretch.h"

/* Where and when a fragment ran. */
typedef struct ft_fragment_spot {
    const ft_summary_group *group; /* NULL if there is no such fragment */
    uint32_t id;
    uint64_t label;
    uint32_t rank;
    uint32_t thread;
    int64_t start_ns;
    int64_t end_ns;
} ft_fragment_spot;

typedef struct ft_story_input {
    char name[FT_BROWSE_TEXT_CAPACITY];
    uint32_t data;
    uint64_t bytes;
    uint32_t origin_rank;
    ft_fragment_spot producer; /* none if the program put it */
    int64_t written_ns;
    int64_t present_ns; /* where the fragment waited; written_ns if no transfer is on record */
} ft_story_input;

enum {
    FT_STORY_MAX_INPUTS = 32
};

typedef struct ft_story {
    ft_fragment_spot spot;
    char name[FT_BROWSE_TEXT_CAPACITY]; /* an imported task's */
    int64_t duration_ns;
    int64_t phase; /* as users see it */
    uint32_t birth_rank;
    uint64_t migrations;
    uint64_t first_item; /* of a map's batch */
    uint64_t item_count;
    bool pinned;
    bool critical;
    ft_fragment_spot spawner; /* none if the program spawned it */
    int64_t spawned_ns;
    int64_t ready_ns; /* later than spawned_ns if it waited for inputs[0] */
    /* When it came from another rank, or -1. Only the first of a batch is on record. */
    int64_t arrived_ns;

    uint64_t input_count;
    double input_bytes;
    uint64_t output_count;
    double output_bytes;
    ft_story_input inputs[FT_STORY_MAX_INPUTS]; /* the last to be present first */
    size_t listed_inputs;
} ft_story;

int ft_story_read(const ft_browser *browser, uint32_t fragment, ft_story *story, ft_error *error);

#endif
